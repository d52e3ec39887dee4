"""Carries out the orders of `frit run` in a starting interpreter, before the first line of the program."""

import atexit
import os
import sys

from frit._cli import shutdown
from frit._cli.orders import Orders
from frit._cli.redirection import importlib_bootstrap
from frit._cli.redirection.aliases import alias
from frit._cli.redirection.distribution import DoorDistributions
from frit._cli.redirection.doors import COMPANIONS, KEEP_REAL_TRITON, NUMPY, TORCH, TRITON
from frit._cli.redirection.own_code import OwnCode
from frit._cli.redirection.real_torch import reason_to_keep_torch
from frit._cli.redirection.safe_open import SafeOpenFinder
from frit._cli.redirection.scan import Need, Program, scan_program
from frit._cli.redirection.unoffered import explain_libtorch


def start() -> None:
    orders = Orders.read()
    is_first = orders.process == os.getpid()
    program = Program("", [])
    if NUMPY in orders.doors or TORCH in orders.doors:
        program = scan_program(OwnCode("", orders.also))
        orders = _fit_to_program(orders, program, is_first)
        orders.write()
    rules: dict[str, importlib_bootstrap.Rule] = {}
    if NUMPY in orders.doors:
        rules[NUMPY] = OwnCode(orders.script, orders.also).includes
    if TRITON in orders.doors:
        rules[TRITON] = lambda module, file: module.partition(".")[0] not in KEEP_REAL_TRITON
    if TORCH in orders.doors:
        sys.meta_path.insert(0, SafeOpenFinder())
        explain_libtorch()
    sys.meta_path.insert(0, DoorDistributions([door for door in orders.doors if door in (TORCH, *COMPANIONS, TRITON)]))
    alias([door for door in orders.doors if door not in rules], program)
    if rules:
        importlib_bootstrap.redirect(rules)

    # Handlers run in reverse order, so these come after all of the program's.
    if orders.profile and is_first:
        from frit._records import profile

        profile.enabled = True
        atexit.register(shutdown.print_profile, orders.process)
    if TORCH in orders.doors and not orders.is_stated:
        atexit.register(shutdown.mention_real_torch)
    atexit.register(shutdown.report_faults)


def _fit_to_program(orders: Orders, program: Program, is_first: bool) -> Orders:
    """A child looks at its own program too, since a plain script may start one that uses PyTorch."""
    if is_first:
        orders = orders._replace(script=program.script)
    if TORCH in orders.doors:
        orders = orders._replace(doors=tuple(dict.fromkeys((*orders.doors, *filter(program.wants, COMPANIONS)))))
    if orders.is_stated:
        return orders
    left_real: list[str] = []
    needed = (name for name, need in program.imports if need >= Need.BRANCH)
    if TORCH in orders.doors and (reason := reason_to_keep_torch(needed)):
        left_real += [TORCH, *COMPANIONS]
        advice = f"name {TORCH} in --redirect to have frit's all the same"
        print(f"frit: PyTorch is left real, as the program uses {reason}; {advice}", file=sys.stderr)
    if NUMPY in orders.doors and (library := program.device_library):
        left_real.append(NUMPY)
        if orders.also and is_first:
            advice = f"name {NUMPY} in --redirect to have it all the same"
            message = f"--also has no effect, as a program that uses {library} keeps NumPy"
            print(f"frit: {message}; {advice}", file=sys.stderr)
    return orders._replace(doors=tuple(door for door in orders.doors if door not in left_real))

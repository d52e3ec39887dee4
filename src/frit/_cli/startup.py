"""Carries out the orders of `frit run` in a starting interpreter, before the first line of the program."""

import atexit
import os
import sys

from frit._cli import importlib_bootstrap, shutdown
from frit._cli.aliases import AliasFinder
from frit._cli.distribution import TritonDistribution
from frit._cli.doors import KEEP_REAL_TRITON, NUMPY, TRITON
from frit._cli.orders import Orders
from frit._cli.own_code import OwnCode
from frit._cli.scan import scan_program


def start() -> None:
    orders = Orders.read()
    is_first = orders.process == os.getpid()
    if NUMPY in orders.doors:
        orders = _fit_to_program(orders, is_first)
        orders.write()
    rules: dict[str, importlib_bootstrap.Rule] = {}
    if NUMPY in orders.doors:
        rules[NUMPY] = OwnCode(orders.script, orders.also).includes
    if TRITON in orders.doors:
        rules[TRITON] = lambda module, file: module.partition(".")[0] not in KEEP_REAL_TRITON
        sys.meta_path.insert(0, TritonDistribution())
    if rules:
        importlib_bootstrap.redirect(rules)
    sys.meta_path.insert(0, AliasFinder([door for door in orders.doors if door not in rules]))

    # Handlers run in reverse order, so these come after all of the program's.
    if orders.profile and is_first:
        from frit._records import profile

        profile.enabled = True
        atexit.register(shutdown.print_profile, orders.process)
    atexit.register(shutdown.report_faults)


def _fit_to_program(orders: Orders, is_first: bool) -> Orders:
    """A child looks at its own program too, since a plain script may start one that uses PyTorch."""
    script, library = scan_program(OwnCode("", orders.also))
    if is_first:
        orders = orders._replace(script=script)
    if library is None or orders.is_stated:
        return orders
    if orders.also and is_first:
        advice = f"name {NUMPY} in --redirect to have it all the same"
        print(f"frit: --also has no effect, as a program that uses {library} keeps NumPy; {advice}", file=sys.stderr)
    return orders._replace(doors=tuple(door for door in orders.doors if door != NUMPY))

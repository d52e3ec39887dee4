"""`frit run` and its options."""

import os
from importlib.machinery import PathFinder
from importlib.util import find_spec

import click

from frit._cli import ranks
from frit._cli.launch import check_settings, launch
from frit._cli.orders import Orders
from frit._cli.redirection.doors import COMPANIONS, DOORS, NUMPY, TORCH
from frit._cli.redirection.real_torch import is_torch_installed


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--device", metavar="NAME", help="cpu, cuda[:N], hip[:N] or sim. Default: the first GPU, else the CPU.")
@click.option("--nproc", type=click.IntRange(min=1), metavar="N", help="Start N ranks, for torch.distributed.")
@click.option("--profile", is_flag=True, help="At exit, print the kernels by time, the compiles and the fallbacks.")
@click.option("--record", metavar="FILE", help="Note the kernels that the program uses in FILE, for `frit build`.")
@click.option("--redirect", metavar="LIST", help=f"Redirect exactly these, separated by commas: {', '.join(DOORS)}.")
@click.option("--also", metavar="PKG", multiple=True, help="Redirect numpy in this installed package too. Repeatable.")
@click.option("-m", "is_module", is_flag=True, help="SCRIPT is the name of a module, as for `python -m`.")
@click.argument("script")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def run(
    device: str | None,
    nproc: int | None,
    profile: bool,
    record: str | None,
    redirect: str | None,
    also: tuple[str, ...],
    is_module: bool,
    script: str,
    args: tuple[str, ...],
) -> None:
    """Run a Python program with frit in place of NumPy, CuPy, PyTorch or Triton.

    Everything after SCRIPT belongs to the script.
    """
    if device is not None:
        os.environ["FRIT_DEVICE"] = device
    if record is not None:
        os.environ["_FRIT_RECORD"] = os.path.abspath(record)
    folder = os.curdir if is_module else os.path.dirname(os.path.realpath(script))
    try:
        doors = tuple(door for door in DOORS if door not in COMPANIONS) if redirect is None else _doors(redirect)
        packages = tuple(_package(name, folder) for names in also for name in _split(names))
        if packages and NUMPY not in doors:
            raise ValueError(f"--also extends the redirection of numpy, but --redirect is {redirect!r}")
        check_settings()
    except (ValueError, RuntimeError) as error:
        raise click.ClickException(str(error)) from None
    orders = Orders(doors, packages, is_stated=redirect is not None, profile=profile, process=0)
    arguments = ["-m" if is_module else "--", script, *args]
    if is_module and script in ranks.LAUNCHERS and TORCH in doors:
        try:
            if nproc is not None:
                raise ValueError(f"--nproc and {script} both start ranks; give only one")
            if orders.is_stated or not is_torch_installed():
                ranks.start_like_torchrun(orders, script, list(args))
        except (ValueError, NotImplementedError) as error:
            raise click.ClickException(str(error)) from None
    if nproc is not None:
        ranks.start_ranks(orders, arguments, nproc)
    ranks.adopt_place()
    launch(orders._replace(process=os.getpid()), arguments)


def _split(names: str) -> list[str]:
    return [name.strip() for name in names.split(",")]


def _doors(redirect: str) -> tuple[str, ...]:
    for name in _split(redirect):
        if name not in DOORS:
            raise ValueError(
                f"--redirect expected libraries that frit stands in for ({', '.join(DOORS)}); got {name!r}"
            )
    doors = _split(redirect)
    return tuple(doors if set(doors).isdisjoint(COMPANIONS) else dict.fromkeys((*doors, TORCH)))


def _package(name: str, script_folder: str) -> str:
    top = name.partition(".")[0]
    if top in ("frit", NUMPY):
        raise ValueError(f"--also cannot name {name}, which needs the real NumPy")
    if not top.isidentifier() or not (find_spec(top) or PathFinder.find_spec(top, [script_folder])):
        raise ValueError(f"--also expected the name by which an installed package is imported; got {name!r}")
    return name

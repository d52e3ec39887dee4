"""`frit doctor`."""

import json
import os
import sys
from typing import Any

import click

from frit._cli.doctor.advice import kinds_of
from frit._cli.doctor.problems import problems_in, storage_problems
from frit._cli.doctor.survey import GROUPS, Survey
from frit._cli.doctor.trial import try_device
from frit._toolchain import cache
from frit._toolchain.machine import job_limit
from frit._toolchain.system import THIS_SYSTEM, dotted

_FORMAT = 1
_TITLE_WIDTH = 24


def _part(survey: Survey, name: str) -> dict[str, Any]:
    title, variable, found, rejected = survey.parts[name]
    numbers = found.version if found else ()
    version = ".".join(f"{number:02}" for number in numbers) if name == "cuda" else dotted(numbers)  # as nvidia-smi
    return {
        "title": title,
        "variable": variable or None,
        "found": found and found._asdict() | {"version": version or None, "kind": found.kind or None},
        "rejected": [{"path": path, "reason": reason} for path, reason in rejected],
        "remedy": None if found else survey.remedy(name),
    }


def _devices(survey: Survey) -> list[dict[str, Any]]:
    """The default comes first."""
    cards = {f"cuda:{index}": card for index, card in enumerate(survey.driver.cards)}
    cards |= {f"hip:{index}": card for index, card in enumerate(survey.amd_cards)}
    trials = [try_device(None)]
    trials += [try_device(name) | {"device": name} for name in [*cards, "cpu"] if name != trials[0]["device"]]
    for trial in trials:
        card = cards.get(trial["device"])
        trial |= {"card": card and card.name, "target": card and card.target, "default": trial is trials[0]}
    return trials


def _examine(survey: Survey) -> dict[str, Any]:
    devices = _devices(survey)
    return {
        "format": _FORMAT,
        "ok": devices[0]["works"],
        "python": {"path": sys.executable, "version": dotted(sys.version_info[:3])},
        "system": kinds_of(THIS_SYSTEM),
        "jobs": job_limit(),
        "cache": cache.folder(),
        "driver_cuda": dotted(survey.driver.cuda) or None,
        "parts": {name: _part(survey, name) for name in survey.parts},
        "devices": devices,
        "problems": [problem._asdict() for problem in [*problems_in(survey), *storage_problems()]],
    }


def _row(title: str, text: str, colour: str | None = None) -> None:
    text = os.fsencode(text).decode(errors="backslashreplace").replace("\n", "\n" + " " * (_TITLE_WIDTH + 2))
    click.echo(f"  {title:<{_TITLE_WIDTH}}{click.style(text, fg=colour)}")


def _print_part(part: dict[str, Any], is_wanted: bool, note: str) -> None:
    if found := part["found"]:
        version = " ".join(filter(None, [found["kind"], found["version"], note]))
        _row(
            part["title"],
            f"{version}  {' '.join([found['path'], *found['arguments']])}  (from {found['origin']})".strip(),
        )
    else:
        _row(part["title"], f"not found; to get it: {part['remedy']}" if is_wanted else "not found")
    for rejected in part["rejected"]:
        _row("", f"rejected: {rejected['path']} {rejected['reason']}", "yellow")


def _print(report: dict[str, Any], has_hardware: dict[str, bool]) -> None:
    click.secho("System", bold=True)
    _row("Python", "{version}  {path}".format(**report["python"]))
    _row("distribution", ", ".join(report["system"]) or "unknown")
    _row("compiles at once", str(report["jobs"]))
    _row("cache", report["cache"])
    for group, names in GROUPS.items():
        is_wanted = has_hardware[group]
        click.secho(group if is_wanted else f"{group} (no such card here)", bold=True)
        for name in names:
            note = f"for CUDA {report['driver_cuda']}" if name == "cuda" and report["driver_cuda"] else ""
            if is_wanted or report["parts"][name]["found"] or report["parts"][name]["rejected"]:
                _print_part(report["parts"][name], is_wanted, note)
    click.secho("Devices", bold=True)
    listed = {os.path.realpath(part["found"]["path"]) for part in report["parts"].values() if part["found"]}
    for trial in report["devices"]:
        outcome = "compiled and ran a kernel" if trial["compiled"] else "works, with no compiler"
        card = f"{trial['card']} ({trial['target']}): " if trial["card"] else ""
        text, colour = (outcome, "green") if trial["works"] else (f"failed: {trial['error']}", "red")
        _row(trial["device"] + " (default)" * trial["default"], card + text, colour)
        for path in sorted(set(trial["libraries"]) - listed):
            _row("", f"it loaded {path}, which is not listed above", "yellow")
    click.secho("Problems" if report["problems"] else "No conflicts found.", bold=True)
    for problem in report["problems"]:
        _row(problem["part"], f"{problem['message']}\nTo mend it: {problem['remedy']}", "red")


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def doctor(as_json: bool) -> None:
    """Check the compilers, drivers and libraries, and run a kernel on each device.

    The exit status is 0 if the default device works.
    """
    survey = Survey(THIS_SYSTEM)
    report = _examine(survey)
    if as_json:
        click.echo(json.dumps(report, indent=2))
    else:
        _print(report, survey.has_hardware)
    sys.exit(0 if report["ok"] else 1)

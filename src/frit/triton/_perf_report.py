"""Runs a function over a table of sizes and providers, and prints, plots or saves the results."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

_BOUNDS = ("", "-min", "-max")


@dataclass
class Benchmark:
    x_names: Sequence[str]
    x_vals: Sequence[Any]
    line_arg: str
    line_vals: Sequence[Any]
    line_names: Sequence[str]
    plot_name: str
    args: dict[str, Any]
    xlabel: str = ""
    ylabel: str = ""
    x_log: bool = False
    y_log: bool = False
    styles: Sequence[tuple[str, str]] | None = None


def _label(bench: Benchmark, line: str) -> str:
    return f"{line} ({bench.ylabel})" if bench.ylabel else line


def _table(fn: Callable[..., Any], bench: Benchmark, keywords: dict[str, Any]) -> Any:
    """A row for each size, with a column for each line's figure and two for its bounds."""
    rows = []
    for x in bench.x_vals:
        point = x if isinstance(x, list | tuple) else [x] * len(bench.x_names)
        if len(point) != len(bench.x_names):
            raise ValueError(f"expected a value for each of {bench.x_names}; got {x}")
        sizes = dict(zip(bench.x_names, point))
        row = sizes.copy()
        for value, line in zip(bench.line_vals, bench.line_names):
            result = fn(**sizes, **{bench.line_arg: value}, **bench.args, **keywords)
            figures = result if isinstance(result, list | tuple) else (result, None, None)
            row |= {_label(bench, line) + bound: figure for bound, figure in zip(_BOUNDS, figures, strict=True)}
        rows.append(row)
    return import_module("pandas").DataFrame(rows)


def _plot(bench: Benchmark, table: Any, show: bool, folder: str) -> None:
    pyplot = import_module("matplotlib.pyplot")
    figure, axes = pyplot.subplots()
    x = table[bench.x_names[0]]
    for number, line in enumerate(bench.line_names):
        middle, low, high = (table[_label(bench, line) + bound] for bound in _BOUNDS)
        colour, dashes = bench.styles[number] if bench.styles else (None, None)
        (drawn,) = axes.plot(x, middle, label=line, color=colour, linestyle=dashes)
        if low.notna().all() and high.notna().all():
            axes.fill_between(x, low.astype(float), high.astype(float), alpha=0.15, color=drawn.get_color())
    axes.set(xlabel=bench.xlabel or bench.x_names[0], ylabel=bench.ylabel)
    axes.set(**{f"{axis}scale": "log" for axis, is_log in zip("xy", (bench.x_log, bench.y_log)) if is_log})
    axes.legend()
    if folder:
        figure.savefig(os.path.join(folder, f"{bench.plot_name}.png"))
    if show:
        pyplot.show()
    pyplot.close(figure)


def _write_index(benchmarks: Sequence[Benchmark], folder: str) -> None:
    from urllib.parse import quote

    images = "".join(f'<img src="{quote(bench.plot_name)}.png">\n' for bench in benchmarks if bench.plot_name)
    with open(os.path.join(folder, "results.html"), "w") as page:
        page.write(f"<!doctype html>\n{images}")


class Mark:
    def __init__(self, fn: Callable[..., Any], benchmarks: Benchmark | Sequence[Benchmark]) -> None:
        self.fn, self.benchmarks = fn, benchmarks

    def run(
        self,
        show_plots: bool = False,
        print_data: bool = False,
        save_path: str = "",
        return_df: bool = False,
        *,
        diff_col: bool = False,
        save_precision: int = 6,
        **kwargs: Any,
    ) -> Any:
        """Needs pandas, and matplotlib to show or save plots. `kwargs` go to the function."""
        benchmarks = [self.benchmarks] if isinstance(self.benchmarks, Benchmark) else self.benchmarks
        if save_path:
            os.makedirs(save_path, exist_ok=True)
            _write_index(benchmarks, save_path)
        tables = []
        for bench in benchmarks:
            table, labels = _table(self.fn, bench, kwargs), [_label(bench, line) for line in bench.line_names]
            if bench.plot_name and (show_plots or save_path):
                _plot(bench, table, show_plots, save_path)
            table = table[[*bench.x_names, *labels]].copy()
            if diff_col and len(labels) == 2:
                table["Diff"] = table[labels[1]] - table[labels[0]]
            if print_data:
                print(f"{bench.plot_name}:\n{table.to_string()}")
            if save_path:
                path = os.path.join(save_path, f"{bench.plot_name}.csv")
                table.to_csv(path, float_format=f"%.{save_precision}f", index=False)
            tables.append(table)
        if not return_df:
            return None
        return tables[0] if isinstance(self.benchmarks, Benchmark) else tables


def perf_report(benchmarks: Benchmark | Sequence[Benchmark]) -> Callable[[Callable[..., Any]], Mark]:
    return lambda fn: Mark(fn, benchmarks)

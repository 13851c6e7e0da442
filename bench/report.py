"""Turns a run's results into Markdown tables, a chart, and the figures of docs/performance.md."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from bench.measure import typical
from bench.targets import JAVA, TARGETS, Check

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
CHART = PAGE.with_suffix(".svg")
VERDICTS = {True: "met", False: "**missed**", None: "not run"}

# A metric's name in prose, its unit, and the factor from the stored figure to that unit.
METRICS = {
    "rate": ("rate", "/s", 1),
    "cpu": ("CPU", " µs", 1e6),
    "p50": ("p50", " µs", 1e6),
    "p99": ("p99", " µs", 1e6),
    "seconds": ("time", " ms", 1e3),
    "memory": ("memory", " MB", 1e-6),
    "growth": ("memory growth", "x", 1),
    "copies": ("copies alive", "", 1),
}
COLUMNS = {
    "startup": ("seconds", "memory"),
    "request": ("p50", "p99", "cpu", "memory"),
}
PANELS = (
    ("replay", "replay", "rate", "Replayed advisories a second (no broker in the way)"),
    ("queue", "drain", "cpu", "Live drain: CPU µs a message"),
    ("queue", "send", "cpu", "Live send: CPU µs a message"),
)


def number(value: float) -> str:
    """Three significant digits."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def quantity(value: float, metric: str) -> str:
    _, unit, factor = METRICS[metric]
    return number(value * factor) + unit


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _check_cells(check: Check, results: dict) -> list[str]:
    def show(value: float) -> str:
        return f"{number(value)}x" if check.against else quantity(value, check.metric)

    value = check.value(results)
    what = f"{check.client}: {check.action} {METRICS[check.metric][0]}"
    return [
        what.replace("startup ", "") + (f" against {check.against}" if check.against else ""),
        f"≥ {show(check.least)}" if check.least else f"≤ {show(check.most)}",
        "" if value is None else show(value),
        VERDICTS[check.met(results)],
    ]


def targets_table(run: dict) -> str:
    results, rows = run["results"], []
    for target in map(TARGETS.get, run["targets"]):
        title = f"{target.title}: {VERDICTS[target.met(results)]}"
        for check in target.checks:
            rows.append([title, *_check_cells(check, results)])
            title = ""
    return table(["Target", "Figure", "Aim", "Measured", ""], rows)


def _client_rows(clients: dict, action: str, metrics: Sequence[str]) -> Iterator[list[str]]:
    for name, samples in clients.items():
        cells = [name]
        for metric in metrics:
            value = typical(samples.get(action, []), metric)
            java = typical(clients.get(JAVA, {}).get(action, []), metric)
            cell = "failed" if value is None else quantity(value, metric)
            cells.append(
                f"{cell} ({number(value / java)}x)" if value and java and name != JAVA else cell
            )
        yield cells


def workload_tables(workload: str, clients: dict) -> str:
    actions = dict.fromkeys(action for samples in clients.values() for action in samples)
    tables = []
    for action in ["startup"] if "startup" in actions else actions:
        if action != "error":
            metrics = COLUMNS.get(action, ("rate", "cpu", "memory"))
            title = workload if action == workload else f"{workload}: {action}"
            head = [title, *(METRICS[metric][0] for metric in metrics)]
            tables.append(table(head, _client_rows(clients, action, metrics)))
    return "\n\n".join(tables)


def write_page(run: dict) -> None:
    """Replace the part of the page between its two markers, and draw the chart."""
    parts = [
        f"Measured with `{run['command']}` on {run['machine']}. {run['versions']}.",
        f"![Rate and CPU per message of each client]({CHART.name})",
        targets_table(run),
        "### Every client",
        "In parentheses: as a multiple of tuned Java's figure.",
        *(workload_tables(*each) for each in run["results"].items()),
    ]
    start, end = "<!-- written by the benchmark -->", "<!-- end -->"
    figures = "\n\n".join([start, *parts, end])
    page = re.sub(f"{start}.*{end}", lambda _: figures, PAGE.read_text("utf-8"), flags=re.DOTALL)
    PAGE.write_text(page, "utf-8")
    _draw_chart(run["results"])


def _draw_chart(results: dict) -> None:
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    panels = {}
    for workload, action, metric, title in PANELS:
        bars = [
            (typical(samples[action], metric) * METRICS[metric][2], name)
            for name, samples in results.get(workload, {}).items()
            if action in samples
        ]
        panels[title] = sorted(bars, reverse=metric != "rate")
    heights = [len(bars) + 1 for bars in panels.values()]
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "amqfast", "font.size": 9})
    figure = Figure(figsize=(8, 1 + sum(heights) / 4), layout="constrained")
    grid = figure.subplots(len(panels), height_ratios=heights)
    for axes, (title, bars) in zip(grid, panels.items(), strict=True):
        values, names = [value for value, _ in bars], [name for _, name in bars]
        colours = ["#0b6fc2" if name.startswith("amqfast") else "#a0a7ae" for name in names]
        axes.bar_label(axes.barh(names, values, color=colours), map(number, values), padding=3)
        axes.set_title(title, loc="left", fontweight="bold")
        axes.set_xticks([])
        axes.margins(x=0.12, y=0.02)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(CHART, metadata={"Date": None, "Creator": None})

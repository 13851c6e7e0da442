"""`python -m bench.compare BASE [HEAD]`: is the head slower than the base?

Builds both, and runs this checkout's pytest-benchmark suite on each by turns, so that a machine
that changes speed slows both alike.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click

from bench.processes import ROOT
from bench.report import number, table

Times = dict[str, float]  # each case's best time in one run of the suite, in seconds

PYTEST_OPTIONS = (
    "-q",
    "--benchmark-only",
    "--benchmark-quiet",
    "--benchmark-timer=time.process_time",  # time that other processes take is not the code's
    "--benchmark-min-time=0.002",
    "--benchmark-max-time=0.3",
)


def git(*arguments: str | Path, **environment: str) -> str:
    command = ["git", *arguments]
    return subprocess.check_output(command, cwd=ROOT, env=os.environ | environment, text=True)


def build(revision: str | None, directory: Path) -> Path:
    """Install a revision, or the working tree, into a directory of its own."""
    source, site = directory / "source", directory / "site"
    source.mkdir(parents=True)
    if revision:
        index = str(directory / "index")
        git("read-tree", revision, GIT_INDEX_FILE=index)
        git("checkout-index", "--all", f"--prefix={source}/", GIT_INDEX_FILE=index)
    else:
        for name in git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
            if (ROOT / name).is_file():
                (source / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, source / name)
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*install, "--target", site, source], check=True)
    return site


def run_suite(site: Path, selection: list[str], *, must_pass: bool) -> Times:
    """Time the selected cases on the build in `site`. The base may lack what a new case needs."""
    environment = os.environ | {"PYTHONPATH": str(site), "PYTHONHASHSEED": "0"}
    locate = [sys.executable, "-c", "import amqfast; print(amqfast.__file__)"]
    imported = subprocess.check_output(locate, env=environment, text=True)
    if not imported.startswith(str(site)):
        raise click.ClickException(f"amqfast comes from {imported.strip()}, not from {site}.")

    saved = site.parent / "times.json"
    saved.unlink(missing_ok=True)
    pytest = [sys.executable, "-m", "pytest", *PYTEST_OPTIONS, "--continue-on-collection-errors"]
    command = [*pytest, f"--benchmark-json={saved}", *selection]
    run = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    cases = json.loads(saved.read_text() or "{}").get("benchmarks") if saved.exists() else None
    if not cases or (must_pass and run.returncode):
        raise click.ClickException(f"The {site.parent.name} failed:\n{run.stdout}{run.stderr}")
    return {case["fullname"]: case["stats"]["min"] for case in cases}


def slowdown(base: list[float], head: list[float]) -> float:
    """The head's time over the base's, by the milder of two readings: noise seldom fools both."""
    by_turns = median(after / before for before, after in zip(base, head, strict=True))
    return min(by_turns, min(head) / min(base), key=lambda ratio: abs(ratio - 1))


class Comparison:
    def __init__(self, base: Path, head: Path, limit: float) -> None:
        self._sites, self._limit = {"base": base, "head": head}, limit
        self._times: dict[str, dict[str, list[float]]] = {"base": {}, "head": {}}

    def take_turns(self, selection: list[str], rounds: int) -> None:
        for turn in range(rounds):
            for side in sorted(self._sites, reverse=turn % 2 == 1):
                click.echo(f"Round {turn + 1} of {rounds}: {side}", err=True)
                times = run_suite(self._sites[side], selection, must_pass=side == "head")
                for case, seconds in times.items():
                    self._times[side].setdefault(case, []).append(seconds)

    def ratios(self) -> dict[str, float]:
        base, head = self._times.values()
        both = [case for case in head if len(base.get(case, ())) == len(head[case])]
        return {case: slowdown(base[case], head[case]) for case in both}

    def slower(self) -> list[str]:
        return [case for case, ratio in self.ratios().items() if ratio > self._limit]

    def markdown(self) -> str:
        base, head = self._times.values()
        ratios, slower, rows = self.ratios(), self.slower(), []
        for case, times in head.items():
            change = f"{ratios[case] - 1:+.1%}" if case in ratios else "new"
            before = number(min(base[case]) * 1e6) if case in ratios else ""
            verdict = "**slower**" if case in slower else ""
            rows.append([f"`{case}`", before, number(min(times) * 1e6), change, verdict])
        return table(["Case", "Base, CPU µs", "Head, CPU µs", "Change", ""], rows)


@click.command(context_settings={"show_default": True})
@click.argument("base")
@click.argument("head", required=False)
@click.option("--rounds", default=4, type=click.IntRange(1), help="Runs of the suite on each.")
@click.option("--tolerance", default=10.0, help="The slowdown that fails, in percent.")
@click.option("-k", "keywords", default="", help="Only these cases, as in pytest.")
def main(base, head, rounds, tolerance, keywords):
    """Compare HEAD, by default the working tree, with BASE. Exits with 1 if a case is slower."""
    with TemporaryDirectory() as scratch:
        sites = build(base, Path(scratch, "base")), build(head, Path(scratch, "head"))
        comparison = Comparison(*sites, 1 + tolerance / 100)
        comparison.take_turns(["bench", "-k", keywords], rounds)
        if suspects := comparison.slower():
            click.echo("Measuring the slower cases again", err=True)
            comparison.take_turns(suspects, rounds)
    click.echo(comparison.markdown())
    if slower := comparison.slower():
        raise click.ClickException(f"Over {tolerance:g}% slower: {', '.join(slower)}")


if __name__ == "__main__":
    main()

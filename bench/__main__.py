"""`python -m bench`: amqfast and its peers, in turns."""

import compileall
import json
import os
import platform
import shlex
import sys
from fnmatch import fnmatch
from importlib.metadata import version
from pathlib import Path

import click
import cpuinfo  # comes with pytest-benchmark
from rich.console import Console
from rich.markdown import Markdown

import amqfast
from amqfast.testing import _jvm
from bench import report
from bench.measure import measure
from bench.processes import JAVA_CLIENT_VERSION, ROOT
from bench.stage import Stage
from bench.targets import TARGETS
from bench.workloads import CLIENTS, WORKLOADS

PEER_PACKAGES = ("jpype1", "stomp.py", "stompman", "python-qpid-proton")


def plan(targets: tuple[str, ...], patterns: list[str]) -> dict[str, list[str]]:
    """The workloads that the targets need, each with its clients."""
    wanted: dict[str, set] = {}
    for check in (check for target in targets for check in TARGETS[target].checks):
        clients = wanted.setdefault(check.workload, set(WORKLOADS[check.workload].clients))
        clients |= {check.client, check.against}
    chosen = [name for name in CLIENTS if any(fnmatch(name, each) for each in patterns)]
    planned = {key: [name for name in chosen if name in clients] for key, clients in wanted.items()}
    return {workload: names for workload, names in planned.items() if names}


def describe_setting() -> dict[str, str]:
    processor = cpuinfo.get_cpu_info().get("brand_raw", platform.machine())
    versions = [
        f"{platform.python_implementation()} {platform.python_version()}",
        f"Java {_jvm._major_version(str(_jvm.find_java()))}",
        f"ActiveMQ Classic and its Java client {JAVA_CLIENT_VERSION}",
        *(f"{package} {version(package)}" for package in PEER_PACKAGES),
    ]
    return {
        "command": shlex.join(["python", "-m", "bench", *sys.argv[1:]]),
        "machine": f"{os.cpu_count()} cores of {processor}, {platform.system()}, over loopback",
        "versions": ", ".join(versions),
    }


def show(markdown: str) -> None:
    if sys.stdout.isatty():
        Console().print(Markdown(markdown))
    else:
        print(markdown, end="\n\n", flush=True)


@click.command(
    context_settings={"show_default": True},
    epilog=f"Targets: {', '.join(TARGETS)}.\n\nClients: {', '.join(CLIENTS)}.",
)
@click.argument("targets", nargs=-1, type=click.Choice(list(TARGETS)), metavar="[TARGET]...")
@click.option("--clients", default="*", help="Only these, such as 'amqfast*,java-tuned'.")
@click.option("--seconds", default=0.5, type=click.FloatRange(0.001), help="Length of one run.")
@click.option("--rounds", default=5, type=click.IntRange(1), help="Measured runs of each client.")
@click.option("--seed", default=1, help="Varies the names, mix and sizes of the traffic.")
@click.option("--tape", default=5000, type=click.IntRange(400), help="Advisories to record.")
@click.option("--json", "saved", default="build/bench.json", type=Path, help="Gets every sample.")
@click.option("--load", is_flag=True, help="Report the run in that file, and measure nothing.")
@click.option("--write-docs", is_flag=True, help="Put the figures in docs/performance.md.")
def main(targets, clients, seconds, rounds, seed, tape, saved, load, write_docs):
    """Measure amqfast and its peers against the targets, by default all of them.

    Exits with 1 if a client failed or gave a wrong checksum. A missed target is only reported.
    """
    saved = ROOT / saved
    if load:
        run = json.loads(saved.read_text("utf-8"))
        for workload, results in run["results"].items():
            show(report.workload_tables(workload, results))
    else:
        run = describe_setting() | {"targets": targets or tuple(TARGETS), "results": {}}
        if not (workloads := plan(run["targets"], clients.split(","))):
            raise click.UsageError(f"No client of these targets matches {clients!r}.")
        saved.parent.mkdir(parents=True, exist_ok=True)
        # pip has compiled the peers, and an editable install may never be.
        compileall.compile_dir(Path(amqfast.__file__).parent, quiet=1)
        with Stage(seed, tape) as stage:
            for workload, names in workloads.items():
                results = measure(WORKLOADS[workload], names, stage, seconds, rounds)
                run["results"][workload] = results
                saved.write_text(json.dumps(run, indent=1), "utf-8")
                show(report.workload_tables(workload, results))
    show(report.targets_table(run))
    if any("error" in each for results in run["results"].values() for each in results.values()):
        raise click.ClickException("A client failed.")
    if write_docs:
        report.write_page(run)


if __name__ == "__main__":
    main()

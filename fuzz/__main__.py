"""`python -m fuzz TARGET CORPUS [libFuzzer options]`. `fuzz/run` builds for it and calls it."""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["amqfast", "urllib", "ipaddress"]):
    from fuzz.targets import TARGETS

name, corpus = sys.argv[1], Path(sys.argv[2])
target, seeds = TARGETS[name]
corpus.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(seeds()):
    (corpus / f"seed-{number}").write_bytes(seed)

atheris.Setup([sys.argv[0], *sys.argv[2:]], target)
atheris.Fuzz()

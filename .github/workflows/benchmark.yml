name: Benchmark

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: benchmark-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  compare:
    # A branch's first push has nothing to be compared with.
    if: ${{ !github.event.created }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
          cache: pip
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "21"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/amqfast
          key: benchmark-brokers-${{ hashFiles('src/amqfast/testing/**', 'bench/stage.py') }}
      - run: python -m pip install --upgrade pip && python -m pip install ".[all]" --group dev
      - name: Compare the head with the base
        shell: bash
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
        run: python -m bench.compare "$BASE" HEAD | tee comparison.md "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: benchmark-comparison
          path: comparison.md

name: Tests

on:
  pull_request:
  push:
    branches: [main]
  workflow_call:

permissions:
  contents: read

jobs:
  everything:
    name: Tests, linters, PostgreSQL and sanitizers
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "21"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/amqfast
          key: brokers-${{ hashFiles('src/amqfast/testing/**', 'tests/conftest.py') }}
      - run: bash .ci/run

  others:
    name: Tests on ${{ matrix.os }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.15", newest: all }
          - { os: ubuntu-24.04-arm, python: "3.13" }
          - { os: macos-latest, python: "3.13" }
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "21"
      - run: make test
        env:
          AMQFAST_TEST_NEWEST: ${{ matrix.newest }}
      - if: matrix.newest
        run: make test ARGS="-m slow"

  free-threaded:
    name: Tests without the GIL
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.14t"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "21"
      # Not `make test`: psycopg's binary package has no free-threaded build.
      - run: python -m pip install ".[testing]" hypothesis jpype1 psutil pytest pytest-timeout trustme
      - run: python -m pytest tests/test_free_threading.py tests/{core,wire,aio,behaviour,advisory,resilience,examples}
        env:
          PYTHON_GIL: "0" # JPype would turn it on

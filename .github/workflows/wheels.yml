name: Wheels

on:
  pull_request:
    paths: [pyproject.toml, setup.py, MANIFEST.in, "csrc/**", "codegen/**", .github/workflows/wheels.yml]
  workflow_dispatch:
  workflow_call:

permissions:
  contents: read

jobs:
  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: pipx run build --sdist
      - name: Install from it, and start each entry point
        run: |
          python3 -m venv "$RUNNER_TEMP/user"
          "$RUNNER_TEMP/user/bin/pip" install dist/*.tar.gz
          cd "$RUNNER_TEMP"
          for program in user/bin/amqfast*; do "$program" --help; done
      - uses: actions/upload-artifact@v4
        with:
          name: dist-source
          path: dist/*.tar.gz

  wheels:
    name: Wheels on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-15-intel, macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: pipx run "cibuildwheel==4.4.*" --output-dir wheelhouse
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.os }}
          path: wheelhouse/*.whl

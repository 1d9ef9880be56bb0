name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  # A push has a group of its own, or a later one would displace it from the queue unmeasured.
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - run: bash .ci/run --no-gate

  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    outputs:
      result: ${{ steps.upload.outputs.artifact-id }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # the gate builds the baseline commit
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: sudo apt-get update -qq && sudo apt-get install -qq --no-install-recommends valgrind
      - run: make gate ARGS="--json $RUNNER_TEMP/gate.json --markdown $GITHUB_STEP_SUMMARY"
      - id: upload
        if: ${{ !cancelled() }} # a regression is a measurement too
        uses: actions/upload-artifact@v6
        with:
          name: gate
          path: ${{ runner.temp }}/gate.json
          overwrite: true

  history:
    needs: gate
    if: ${{ !cancelled() && github.event_name == 'push' && needs.gate.outputs.result }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write # for the results branch
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # git orders the commits
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: actions/download-artifact@v7
        with:
          name: gate
          path: ${{ runner.temp }}
      - run: python -m pip install -c constraints.txt .
      # The gate decides what fails. This report also shows the costs that were accepted.
      - run: >
          python -m benchmarks.gate.record "$RUNNER_TEMP/gate.json" --fail-on never
          --output "$RUNNER_TEMP/history.md" --output "$RUNNER_TEMP/history.html"
      - run: cat "$RUNNER_TEMP/history.md" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        with:
          name: history
          path: ${{ runner.temp }}/history.html
          overwrite: true

  free-threaded:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14t"
      - run: WAYS="wheel plain" tests/portability/installs.sh python

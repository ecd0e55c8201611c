name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14", "3.15"]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The upgrade tests run an earlier release.
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow the tests their network namespace
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: python -m venv .venv
      - run: .ci/run

  macos-and-windows:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
        python: ["3.11", "3.12", "3.13", "3.14", "3.15"]
        include:
          - system: macos-latest
            tests: tests/channels/desktop/test_macos.py tests/channels/desktop/test_sound.py
          - system: windows-latest
            tests: tests/windows/test_toasts.py tests/windows/test_flows.py
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install -r requirements.lock --editable .
      - name: The tests that need no Linux desktop
        run: >-
          python -m pytest ${{ matrix.tests }}
          tests/test_layout.py tests/config/test_load.py tests/mcp/test_rpc.py
          tests/install/test_formats.py

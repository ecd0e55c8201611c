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
          fetch-depth: 0 # The upgrade tests run earlier releases.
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

  macos:
    runs-on: macos-15
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.15"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Get Claude Code, and the terminals whose dictionaries our AppleScripts need
        run: |
          npm install --prefix .cache/agents "$(grep -o -m1 '@anthropic-ai/claude-code@[0-9.]*' scripts/test)"
          brew install --cask iterm2 ghostty
      - run: python -m pip install -r requirements.lock --editable .
      - name: Install by the README, run Claude Code, and read its banner back
        run: python -m pytest tests/macos/test_real_mac.py
      - name: The other tests that need no Linux
        run: >-
          python -m pytest tests/system/channels/desktop/test_macos_bundle.py
          tests/system/channels/desktop/test_sound.py
          tests/unit/test_layout.py tests/unit/config/test_load.py tests/system/config/test_load.py
          tests/system/mcp/test_rpc.py tests/unit/install/test_formats.py

  windows:
    runs-on: windows-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14", "3.15"]
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: python -m pip install -r requirements.lock --editable .
      - name: The tests that need no Linux desktop
        run: >-
          python -m pytest tests/windows/test_toasts.py tests/windows/test_fallback.py
          tests/windows/test_consoles.py tests/windows/test_run.py tests/windows/test_flows.py
          tests/unit/test_layout.py tests/unit/config/test_load.py tests/system/config/test_load.py
          tests/system/mcp/test_rpc.py tests/unit/install/test_formats.py
      - name: Get the Claude Code that the tests pin
        run: npm install --global "$(grep -o '@anthropic-ai/claude-code@[0-9.]*' scripts/test | head -1)"
      - name: Install by the README
        shell: cmd
        run: powershell -ExecutionPolicy Bypass -File installers\install.ps1 --desktop
      - name: Put the installed program first on PATH
        run: cygpath --windows ~/.local/bin >>"$GITHUB_PATH"
      - name: A real agent's finish reaches Windows
        run: python -m tests.windows.real_agent
      - name: Upgrade while the program runs
        run: |
          agent-notify run -- ping -n 120 127.0.0.1 >/dev/null &
          powershell -ExecutionPolicy Bypass -File installers/install.ps1 --desktop
      - if: ${{ !cancelled() }}
        run: agent-notify doctor --report || true
      - run: agent-notify remove

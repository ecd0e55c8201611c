#!/bin/sh
# Installs or upgrades agent-notify, runs its setup, and sends a test notification.
#
#   sh installers/install.sh [SETUP FLAGS]        from the clone that holds this script
#   sh install.sh --from GIT_URL [SETUP FLAGS]    from any other clone or repository
set -eu
# Agents run what this installs, so nobody else may write to it.
umask u+rwx,go-w

has() { command -v "$1" >/dev/null; }
fail() { printf 'install.sh: %s\n' "$1" >&2 && exit 1; }

find_python() {
    for name in python3 python3.15 python3.14 python3.13 python3.12 python3.11 python; do
        "$name" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue
        command -v "$name" && return
    done
    fail "agent-notify needs Python 3.11 or newer. Install that, or uv, which brings its own."
}

# An unrelated npm package installs a program of the same name.
claim() {
    program=$1/agent-notify
    [ ! -e "$program" ] || grep -q 'agent_notify\.__main__' "$program" ||
        fail "$program is another program. Move it away, then run this again."
}

# Where its path has a space, pip's launcher names Python in double quotes, so a `$` breaks it.
# An older pip's also imports `re`, which would add half to the time of every hook.
mend_launcher() {
    "$1/bin/python" -I - "$1/bin/agent-notify" <<'PYTHON'
import pathlib, shlex, sys

launcher = pathlib.Path(sys.argv[1])
lines = launcher.read_text("utf-8").split("\n")
if lines[0] == "#!/bin/sh":
    lines[1] = f"""'''exec' {shlex.quote(sys.executable)} "$0" "$@" """
lines = [line for line in lines if line != "import re" and "re.sub(" not in line]
launcher.write_text("\n".join(lines), "utf-8")
PYTHON
}

with_uv() {
    claim "$(uv --color never tool dir --bin)"
    # --force takes the program over from pipx or a venv, but would rebuild uv's own copy.
    set -- --force
    [ ! -d "$(uv --color never tool dir)/agent-notify" ] || set --
    uv tool install --quiet "$@" --reinstall-package agent-notify --compile-bytecode '.[apprise]'
}

with_pipx() {
    claim "${PIPX_BIN_DIR:-$HOME/.local/bin}"
    python=$(find_python)
    PIPX_DEFAULT_PYTHON=$python pipx install --force '.[apprise]' >/dev/null
    mend_launcher "$(pipx environment --value PIPX_LOCAL_VENVS)/agent-notify"
}

with_venv() {
    claim "$HOME/.local/bin"
    python=$(find_python)
    venv=${XDG_DATA_HOME:-$HOME/.local/share}/agent-notify/venv
    "$venv/bin/python" -m pip --version >/dev/null 2>&1 || "$python" -m venv --clear "$venv" ||
        fail "$python cannot make a virtual environment. Install python3-venv, or uv."
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check '.[apprise]'
    mend_launcher "$venv"
    mkdir -p "$HOME/.local/bin"
    ln -sf "$venv/bin/agent-notify" "$program"
}

# Homebrew has a ready build for Apple silicon only. Elsewhere it needs the whole of Xcode.
offer_terminal_notifier() {
    [ "$(uname)" = Darwin ] && [ -t 0 ] && [ -t 1 ] && has brew && ! has terminal-notifier || return 0
    [ "$(uname -m)" = arm64 ] || xcodebuild -version >/dev/null 2>&1 || return 0
    echo "With terminal-notifier, a banner takes you to its terminal and goes when you answer."
    printf 'Run "brew install terminal-notifier" now? [Y/n] '
    read -r answer || answer=no
    case $answer in
    "" | [Yy]*) brew install terminal-notifier || echo "That failed. Going on without it." ;;
    esac
}

source=$(dirname -- "$0")/..
case ${1-} in
-h | --help) sed -n '2,5s/^# \{0,1\}//p' "$0" && exit ;;
--from=*) source=${1#--from=} && shift ;;
--from) source=${2:?--from needs a git URL or a folder} && shift 2 ;;
*) [ -d "$source/agent_notify" ] || fail "this script is not in a clone. Add --from GIT_URL." ;;
esac

if [ ! -d "$source/agent_notify" ]; then
    has git || fail "installing from $source needs git. Install that first."
    clone=$(mktemp -d)
    trap 'rm -rf "$clone"' EXIT
    git clone --quiet --depth 1 -- "${source#git+}" "$clone" || fail "$source cannot be cloned."
    source=$clone
fi

unset CDPATH PYTHONPATH PYTHONHOME
started_in=$PWD
cd -- "$source"
tool=venv
if has uv; then tool=uv; elif has pipx; then tool=pipx; fi
echo "Installing agent-notify with $tool."
"with_$tool"
cd -- "$started_in"
[ "$(command -v agent-notify)" = "$program" ] ||
    printf 'To do: put %s first on your PATH. The hooks work without that.\n' "${program%/*}"

offer_terminal_notifier

# Without a terminal on its input, setup leaves the test to us. The line that first installed also
# upgrades, so its flags must not switch off a channel that was added since.
status=0
AGENT_NOTIFY_KEEP_CHANNELS=1 "$program" setup "$@" </dev/null || status=$?
[ "$status" != 2 ] || exit 2
printf 'Test notification: '
"$program" send agent-notify "This is a test." </dev/null || true
echo "If you saw none, \`agent-notify doctor\` shows what is in the way."
exit "$status"

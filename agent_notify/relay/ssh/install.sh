# `relay add` pipes this to `sh -s` on the other machine, after lines that set $wheel to the name of
# a file and $content to its bytes in base64. It uses the same places as installers/install.sh.
set -eu
umask u+rwx,go-w
PATH=$PATH:$HOME/.local/bin:$HOME/.cargo/bin:/opt/homebrew/bin:/usr/local/bin
program=$HOME/.local/bin/agent-notify
unset CDPATH PYTHONPATH PYTHONHOME

fail() { printf '%s\n' "$1" && exit 1; }

find_python() {
    for name in python3 python3.15 python3.14 python3.13 python3.12 python3.11; do
        "$name" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null &&
            command -v "$name" && return
    done
}

with_uv() {
    UV_TOOL_BIN_DIR=${program%/*} uv tool install --quiet --force --compile-bytecode \
        --reinstall-package agent-notify "$folder/${wheel}[apprise]"
}

with_venv() {
    venv=${XDG_DATA_HOME:-$HOME/.local/share}/agent-notify/venv
    if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
        trap 'rm -rf "$folder" "$venv"; rmdir "${venv%/*}"' EXIT
        "$python" -m venv --clear "$venv"
    fi
    # pip leaves a package of the same version as it is, unless it is forced.
    set -- "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-input
    "$@" "$folder/${wheel}[apprise]"
    "$@" --force-reinstall --no-deps "$folder/$wheel"
    trap 'rm -rf "$folder"' EXIT
    # An older pip's launcher imports `re`, which would add half to the time of every hook.
    launcher=$(sed -e '/^import re$/d' -e '/re\.sub(/d' "$venv/bin/agent-notify")
    printf '%s\n' "$launcher" >"$venv/bin/agent-notify"
    mkdir -p "${program%/*}"
    ln -sf "$venv/bin/agent-notify" "$program"
}

install() {
    [ ! -e "$program" ] || grep -q 'agent_notify\.__main__' "$program" ||
        fail "$program is another program. Move it away."
    tool=uv
    if ! command -v uv >/dev/null; then
        tool=venv
        python=$(find_python) ||
            fail "It has neither uv nor Python 3.11 with venv. Install uv, or python3-venv."
    fi
    folder=$(mktemp -d)
    trap 'rm -rf "$folder"' EXIT
    printf '%s\n' "$content" | base64 -d >"$folder/$wheel"
    "with_$tool"
}

install </dev/null

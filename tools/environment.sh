# Sourced by the other scripts. Makes .venv, or $venv_folder, and installs missing system libraries, when needed.

root=$(CDPATH='' cd -P -- "$(dirname -- "$0")/.." && pwd)
venv=$root/${venv_folder:-.venv}
case $(uname) in
MINGW* | MSYS*) bin=$venv/Scripts ;;
*) bin=$venv/bin ;;
esac

apt_install() {
    command -v apt-get >/dev/null || return 1
    echo "Installing system packages with apt-get: $*" >&2
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq >&2 || true
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >&2
}

find_python() {
    for python in ${PYTHON:+"$PYTHON"} python3 python3.13 python3.12 python3.11 python; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
    done
    echo "aomtrack needs Python 3.11 or newer. If it is not on the PATH, set PYTHON to it." >&2
    exit 1
}

# prepare [EXTRA]: the stamp is a copy of pyproject.toml and the folder's path, so a change to either reinstalls.
prepare() {
    stamp=$venv/installed${1:+-$1}
    wanted=$(echo "$root" && cat "$root/pyproject.toml")
    if [ "$wanted" != "$(cat "$stamp" 2>/dev/null)" ]; then
        echo "Installing aomtrack and its Python packages into $venv" >&2
        if ! "$bin/python" -m pip --version >/dev/null 2>&1; then
            find_python
            "$python" -c 'import ensurepip' 2>/dev/null || apt_install "$(basename "$python")-venv"
            "$python" -m venv "$venv"
        fi
        (cd "$root" && "$bin/python" -m pip install --quiet --disable-pip-version-check --editable ".${1:+[$1]}" >&2)
        # An install with extras serves tools/run too.
        printf '%s\n' "$wanted" | tee "$venv/installed" >"$stamp"
    fi
    packages=$("$bin/python" -m aomtrack_cli.system)
    # If this fails, aomtrack names the libraries when it needs them.
    [ -z "$packages" ] || apt_install $packages || true
}

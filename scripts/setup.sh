# Shared by scripts/run and scripts/test. Each function installs what is missing, says so first, and otherwise costs
# next to nothing. Everything goes to stderr, and nothing reads stdin.
# shellcheck shell=bash

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=$ROOT/.venv

say() { echo "setup: $*" >&2; }
die() { say "$*"; exit 2; }
has() { command -v "$1" >/dev/null 2>&1; }

# The names that differ between package managers. Any other name is the same everywhere.
package_names() {
    case $1:$2 in
        *:node) echo nodejs npm ;;
        apt-get:venv) echo python3-venv ;;
        apk:venv) echo py3-pip ;;
        pacman:venv) echo python-pip ;;
        *:venv) echo python3-pip ;;
        dnf:postgresql | zypper:postgresql) echo postgresql-server ;;
        apk:util-linux) echo util-linux-misc setpriv ;;
        *) echo "$2" ;;
    esac
}

system_install() {
    local manager wanted name packages=() as_root=()
    for manager in apt-get dnf zypper pacman apk ""; do has "$manager" && break; done
    [ -n "$manager" ] || { say "no known package manager here, so please install: $*"; return 1; }
    for wanted in "$@"; do
        for name in $(package_names "$manager" "$wanted"); do packages+=("$name"); done
    done
    if [ "$(id -u)" != 0 ]; then
        has sudo || { say "as root, please install with $manager: ${packages[*]}"; return 1; }
        as_root=(sudo)
    fi
    say "installing with ${as_root[*]:+sudo }$manager: ${packages[*]}"
    case $manager in
        apt-get)
            ${as_root[@]+"${as_root[@]}"} apt-get update -qq
            ${as_root[@]+"${as_root[@]}"} env DEBIAN_FRONTEND=noninteractive \
                apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
            ;;
        dnf | zypper) ${as_root[@]+"${as_root[@]}"} "$manager" install -y "${packages[@]}" ;;
        pacman) ${as_root[@]+"${as_root[@]}"} pacman -S --needed --noconfirm "${packages[@]}" ;;
        apk) ${as_root[@]+"${as_root[@]}"} apk add "${packages[@]}" ;;
    esac >&2 </dev/null
}

# Takes pairs of a command and the package that provides it. A failure is left for mcp-critic to explain, since it
# may not need what is missing.
ensure_programs() {
    local missing=()
    while [ $# -gt 0 ]; do
        has "$1" || [[ " ${missing[*]-} " == *" $2 "* ]] || missing+=("$2")
        shift 2
    done
    [ ${#missing[@]} = 0 ] || system_install "${missing[@]}" || say "going on without: ${missing[*]}"
}

ensure_sandbox() {
    if [ "$(uname -s)" = Linux ]; then
        ensure_programs node node npm node bwrap bubblewrap prlimit util-linux setpriv util-linux
    elif ! has docker && ! has podman; then
        say "servers run in a container on this system: install Docker Desktop, or Podman" \
            "(brew install podman && podman machine init --now)"
    fi
}

# For the tests of the Supabase export. Debian and SUSE keep its programs off the PATH.
ensure_postgresql() {
    compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || compgen -G '/usr/lib/postgresql*/bin/initdb' >/dev/null ||
        ensure_programs initdb postgresql
}

# Prints the path of a uv, fetching one into the folder $1 if the machine has none.
find_uv() {
    if [ -x "$VENV/bin/uv" ]; then echo "$VENV/bin/uv"; return; fi
    if has uv; then command -v uv; return; fi
    has python3 || die "Python 3 is needed. Install it, and run this again."
    say "fetching uv"
    python3 -m venv "$1" >/dev/null 2>&1 || { system_install venv && python3 -m venv --clear "$1" >&2; } ||
        die "Python's venv module is needed. Install it, and run this again."
    "$1/bin/python" -m pip install --quiet --disable-pip-version-check "$(grep '^uv==' "$ROOT/requirements.txt")" >&2 ||
        die "uv could not be fetched. Check the network and pip's settings."
    echo "$1/bin/uv"
}

# $1 is a requirements file. The stamp holds the checkout's place too, since the environment doesn't survive a move.
ensure_python() {
    local stamp=$VENV/.installed-$1 wanted
    wanted=$ROOT$(cat "$ROOT/pyproject.toml" "$ROOT/$1" | cksum)
    is_current() { [ -x "$VENV/bin/python" ] && [ -f "$stamp" ] && [ "$(<"$stamp")" = "$wanted" ]; }
    is_current && return
    (
        # Two first runs at once must not both write the environment.
        if has flock; then exec 9<"$ROOT/pyproject.toml" && flock 9; fi
        is_current && exit
        say "installing the Python environment into $VENV"
        bootstrap=$(mktemp -d)
        trap 'rm -rf "$bootstrap"' EXIT
        uv=$(find_uv "$bootstrap") || exit
        [ -x "$VENV/bin/python" ] || "$uv" venv --quiet --allow-existing --no-project --python '>=3.11' "$VENV" || exit 2
        "$uv" pip install --quiet --compile-bytecode --python "$VENV" -r "$ROOT/$1" -e "$ROOT" ||
            die "the Python environment could not be installed. Check the network, and run this again."
        # As an installer would, in case Python has been told not to keep bytecode.
        "$VENV/bin/python" -m compileall -q "$ROOT/src" || true
        echo "$wanted" >"$stamp"
    ) >&2 </dev/null || exit
}

#!/usr/bin/env bash
# The GitHub Action: installs mcp-critic and a sandbox, then hands over to evaluate.py. action.yml names the variables.
# Everything goes under RUNNER_TEMP, so the job's checkout, PATH and Python stay as they were.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/setup.sh"

die() { echo "::error title=mcp-critic::$*"; exit 2; }

# Prints the ref that the version input stands for. 1.2.0 also finds the tag v1.2.0.
find_ref() {
    local tags
    tags=$(git ls-remote --tags --refs --sort=-version:refname "$1" | sed 's|.*refs/tags/||') || return
    if [ "$2" = latest ]; then
        grep -m 1 -E '^v?[0-9]+(\.[0-9]+)+$' <<<"$tags"
    else
        grep -m 1 -xF "v$2" <<<"$tags" || echo "$2"
    fi
}

# From the Action's own repository, and not by name from a registry, where the name may be a stranger's.
fetch_release() {
    local url=$GITHUB_SERVER_URL/$CRITIC_REPOSITORY ref
    [[ $1 =~ ^[A-Za-z0-9][A-Za-z0-9._/+-]*$ ]] ||
        die "The version input must be a release such as 1.2.0, a branch, a commit or latest."
    export GIT_TERMINAL_PROMPT=0
    git init --quiet "$2"
    if ! { ref=$(find_ref "$url" "$1") && git -C "$2" fetch --quiet --depth 1 "$url" "$ref"; }; then
        die "Version $1 could not be fetched from $url. Name one of its releases, or leave version out."
    fi
    git -C "$2" checkout --quiet --detach FETCH_HEAD
    [ -f "$2/action/evaluate.py" ] || die "Version $1 is older than the Action. Name a newer one, or leave version out."
}

# Installs the checkout $1 into the folder $2, once a job. It runs there, out of reach of the project's uv settings.
install_critic() (
    [ ! -f "$2/installed" ] || exit 0
    cd "$2"
    uv=$(find_uv "$2/uv") || die "uv could not be fetched. Put python3 with its venv module, or uv, on the runner."
    if ! { "$uv" venv --quiet --clear --no-project --python '>=3.11' venv &&
        "$uv" pip install --quiet --python venv -r "$1/requirements.txt" "$1"; }; then
        die "mcp-critic could not be installed. The log above says why."
    fi
    touch installed
)

# Ubuntu 24.04 denies bubblewrap its user namespaces. A hosted runner is thrown away after the job, so the restriction
# is lifted there. A runner of your own keeps its kernel settings, and mcp-critic goes on to Podman or Docker.
allow_user_namespaces() {
    local switch=kernel.apparmor_restrict_unprivileged_userns
    [ "${RUNNER_ENVIRONMENT-}" = github-hosted ] && [ "$(sysctl -n $switch 2>/dev/null)" = 1 ] || return 0
    say "allowing user namespaces on this runner"
    sudo -n sysctl -q -w $switch=0 || say "that was refused, so a container engine will be tried"
}

[ "${RUNNER_OS-}" != Windows ] || die "mcp-critic has no sandbox on Windows. Use runs-on: ubuntu-latest."

version=${CRITIC_VERSION-}
home=$RUNNER_TEMP/mcp-critic-$(cksum <<<"$ROOT $version" | cut -d ' ' -f 1)
checkout=$ROOT
mkdir -p "$home"
if [ -n "$version" ]; then
    checkout=$home/checkout
    [ -f "$home/installed" ] || fetch_release "$version" "$checkout"
fi
install_critic "$checkout" "$home"
ensure_sandbox
allow_user_namespaces

# The release's own script, which fits its code. -P: nothing is imported from the folder that is being tested.
exec "$home/venv/bin/python" -P "$checkout/action/evaluate.py"

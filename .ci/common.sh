# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Sourced by each step: strict mode, the top of the tree as the working folder, and helpers.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
top=$PWD
out=$top/build-ci
mkdir -p "$out"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || fail "$*"$'\n'"$output"
}

# build FOLDER [MESON OPTION]...
build() {
    # Through ccache even where CC names a compiler, and with one cache for all build folders.
    local -x PATH=/usr/lib/ccache:$PATH CCACHE_NOHASHDIR=1
    [ -f "$1/build.ninja" ] || quietly meson setup --werror "$@"
    quietly ninja -C "$1"
}

# run_pytest BUILD_FOLDER [PYTEST ARGUMENT]...
run_pytest() {
    PEAKPROF_TEST_BUILD=$1 pytest-3 -q -n auto -p no:cacheprovider "${@:2}"
}

# sanitized_tests NAME SANITIZERS PYTEST_ARGUMENT...
sanitized_tests() {
    build "$out/$1" "-Db_sanitize=$2" -Db_lundef=false
    PEAKPROF_TEST_SANITIZE=$2 run_pytest "$out/$1" "${@:3}"
}

need_root() {
    [ "$(id -u)" = 0 ] || fail "this step installs into the system: run it as root"
}

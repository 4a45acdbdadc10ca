# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # common.sh comes first
# Plays an ordinary user, in a scratch folder that becomes the working folder.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r .ci/install/. "$scratch"
cp "$scratch/app.c" "$scratch/app.cpp"
git clone -q --bare "$top" "$scratch/peakprof.git"
cd "$scratch" || exit
user_environment=(PATH=/usr/local/bin:/usr/bin:/bin)
become_user=()
if [ "$(id -u)" = 0 ]; then
    chown -R nobody "$scratch"
    become_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
fi
chmod 755 "$scratch"

# as_user [NAME=VALUE]... COMMAND...
as_user() {
    "${become_user[@]}" env -i HOME="$scratch" LANG=C.UTF-8 "${user_environment[@]}" "$@"
}

clone_source() {
    as_user git clone -q "file://$scratch/peakprof.git" source
}

report=peakprof-report

# check_app PROGRAM [BACKEND]...: the program must give the right report with each backend.
check_app() {
    local backend backends=("${@:2}")
    [ $# -gt 1 ] || backends=(native valgrind)
    for backend in "${backends[@]}"; do
        rm -f capture
        quietly as_user PEAKPROF_OUTPUT=capture PEAKPROF_BACKEND="${backend/native/}" "$1"
        as_user "$report" show --format=json capture | ./check-report "$backend" ||
            fail "$1 with the $backend backend"
    done
    echo "ok: $1 (${backends[*]})"
}

# check_linking shared|static PROGRAM
check_linking() {
    local linking=static
    [[ $(readelf -d "$2") != *'[libpeakprof.so.1]'* ]] || linking=shared
    [ "$linking" = "$1" ] || fail "$2 should link the $1 library"
    check_app "$2"
}

# check_cmake PREFIX
check_cmake() {
    quietly as_user cmake -S . -B cmake-build -G Ninja "-DCMAKE_PREFIX_PATH=$1"
    quietly as_user cmake --build cmake-build
    check_linking shared cmake-build/app-shared
    check_linking static cmake-build/app-static
    quietly as_user cmake --install cmake-build --prefix shipped
    [ -e shipped/lib/libpeakprof.so.1 ] || fail "CMake ships no libpeakprof.so.1"
}

# What the README tells a newcomer to type.
check_main_job() {
    local page
    quietly as_user cc -g app.c -lpeakprof
    check_linking shared ./a.out
    as_user peakprof-run --backend valgrind -- ./a.out 2>run.txt || fail "$(cat run.txt)"
    grep -q rare_work run.txt || fail "peakprof-run printed: $(cat run.txt)"
    as_user peakprof-run --backend clock --function rare_work -- ./a.out 2>run.txt ||
        fail "$(cat run.txt)"
    grep -q '^rare_work .* iteration' run.txt || fail "with a hook, it printed: $(cat run.txt)"
    for page in peakprof peakprof-run peakprof-report; do
        quietly as_user man -w "$page"
    done
}

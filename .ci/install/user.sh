# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # common.sh comes first
# Plays an ordinary user, in a scratch folder that becomes the working folder.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r .ci/install/. examples/headers.c examples/firmware "$scratch"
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

# expect PATTERN COMMAND...: the command must succeed, and print a line that matches.
expect() {
    local output
    output=$(as_user "${@:2}" 2>&1) || fail "${*:2}"$'\n'"$output"
    grep -q -- "$1" <<<"$output" || fail "no '$1' from ${*:2}"$'\n'"$output"
}

# check_search SEARCH REPLAY: both are builds of headers.c.
check_search() {
    rm -rf worst
    expect 'the costliest found: .* worst/cost-' "$1" -runs=2000 -max_len=64
    expect '^input .* instructions (exact)' peakprof-run --backend valgrind -- "$2" worst
    echo "ok: $1, $2"
}

# check_cmake PREFIX
check_cmake() {
    quietly as_user CC=clang cmake -S . -B cmake-build -G Ninja "-DCMAKE_PREFIX_PATH=$1"
    quietly as_user cmake --build cmake-build
    check_search cmake-build/search cmake-build/replay
    check_linking shared cmake-build/app-shared
    check_linking static cmake-build/app-static
    quietly as_user cmake --install cmake-build --prefix shipped
    [ -e shipped/lib/libpeakprof.so.1 ] || fail "CMake ships no libpeakprof.so.1"
}

check_pkg_config_search() {
    local search replay
    # shellcheck disable=SC2162 # pkg-config escapes a blank in the prefix
    {
        read -a search < <(as_user pkg-config --cflags --libs peakprof-search)
        read -a replay < <(as_user pkg-config --cflags --libs peakprof-replay)
    }
    quietly as_user clang -O2 -g headers.c -o search "${search[@]}"
    quietly as_user cc -O2 -g headers.c -o replay "${replay[@]}"
    check_search ./search ./replay
}

check_firmware() {
    # The cross compiler must get our header, and none of the host's.
    as_user mkdir firmware/include
    as_user cp "$(as_user pkg-config --variable=includedir peakprof | tr -d "\\\\")/peakprof.h" \
        firmware/include
    quietly as_user arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -O2 -g -ffreestanding \
        -nostdlib -Ifirmware/include -T firmware/board.ld firmware/{startup,motor}.c -lgcc \
        -o motor.elf
    expect 'excess is at  motor.c:.*median_of_history' \
        peakprof-run --target cortex-m4 --iterations 800 -- motor.elf
}

# What the README tells a newcomer to type.
check_main_job() {
    local page
    quietly as_user cc -g app.c -lpeakprof
    check_linking shared ./a.out
    if [[ $(as_user peakprof-run --doctor) =~ perf\ +works ]]; then
        check_app ./a.out perf
    else
        echo "skipped: the perf backend, as this machine has no counters for it"
    fi
    expect 'waited .* in p*poll at app.c:' peakprof-run --backend clock -- ./a.out
    expect '^  \(code\|waiting\): *iteration 7 ' peakprof-run --backend clock --compare -- ./a.out

    expect 'excess is .*rare_work' peakprof-run --backend valgrind -o counted -- ./a.out
    expect '| *sink = sink + i;' peakprof-report annotate counted
    expect 'syscall  *p*poll' peakprof-report --hazards counted
    quietly as_user peakprof-report baseline -o baseline counted
    expect '^passed' peakprof-report check --baseline baseline counted
    expect '<!DOCTYPE html>' peakprof-report export --format=html -o - counted

    expect '^run_step  *10 iterations' peakprof-run --function run_step -- ./a.out
    expect 'at iteration 7.* n=7' \
        peakprof-run --backend clock --function run_step --tag n=number -- ./a.out

    check_pkg_config_search
    check_firmware
    for page in peakprof peakprof-run peakprof-report peakprof-search; do
        quietly as_user man -w "$page"
    done
}

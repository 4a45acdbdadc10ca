# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # common.sh comes first
# Another architecture's Debian packages, fetched with an apt state of our own so that the
# machine's dpkg never learns of that architecture.

# foreign ARCH apt-get|apt-cache ARGUMENT...
foreign() {
    local state=$out/$1/apt
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    touch "$state/status"
    "$2" -q -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "Dir::State=$state" \
        -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o Debug::NoLocking=1 \
        -o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3 "${@:3}"
}

# Unpacks the list's "target" group, with what it depends on, into $out/ARCH/sysroot.
make_sysroot() {
    local arch=$1 package packages
    # Two steps of one run need the same one.
    [ -z "$(find "$out/$arch/unpacked" -mmin -60 -newer scripts/packages 2>/dev/null)" ] || return 0
    mapfile -t packages < <(scripts/packages --list target)
    [ "$arch" != arm64 ] || mapfile -t packages < <(scripts/packages --list target target-arm64)
    # A source that has no such architecture fails here; one that we need fails in the next line.
    foreign "$arch" apt-get update >"$out/$arch-update.log" 2>&1 || cat "$out/$arch-update.log"
    quietly foreign "$arch" apt-get install -y --download-only --no-install-recommends \
        "${packages[@]}"
    for package in "$out/$arch"/apt/archives/*.deb; do
        dpkg-deb -x "$package" "$out/$arch/sysroot"
    done
    touch "$out/$arch/unpacked"
}

# Builds the library, on arm64 the Valgrind tool too, and installs it into $out/ARCH/sysroot.
cross_build() {
    local arch=$1 sysroot=$out/$1/sysroot
    make_sysroot "$arch"
    PKG_CONFIG=pkg-config PKG_CONFIG_SYSROOT_DIR=$sysroot \
        PKG_CONFIG_LIBDIR=$sysroot/usr/lib/$(triplet "$arch")/pkgconfig \
        build "$out/$arch/build" --cross-file "packaging/cross/$arch.ini" --prefix=/usr \
        --libdir="lib/$(triplet "$arch")" -Dpapi=enabled
    quietly meson install -C "$out/$arch/build" --destdir "$sysroot"
}

triplet() {
    dpkg-architecture -a "$1" -q DEB_HOST_MULTIARCH 2>/dev/null
}

# cross_compile ARCH SOURCE OUTPUT
cross_compile() {
    local sysroot=$out/$1/sysroot
    "$(triplet "$1")-gcc" -O2 -g -funwind-tables -Wall -Wextra -Werror -I"$sysroot/usr/include" \
        "$2" -o "$3" -L"$sysroot/usr/lib/$(triplet "$1")" -lpeakprof -pthread
}

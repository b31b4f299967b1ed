#!/usr/bin/env bash
# Usage: run.sh PLATFORM NATIVE
# Builds a platform's archive and uses it: on Windows under Wine, on AArch64 under QEMU. For macOS
# it only links. NATIVE is the folder of this machine's C tests. PROFILE=release tries that build.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
platform=$1
native=$2
target=${CARGO_TARGET_DIR:-$root/target}
work=$target/platforms/$platform
prefix=$work/prefix
unset MAKEFLAGS MAKELEVEL

echo "== $platform"
# What is never run need not be optimised.
[[ $platform != macos-* ]] || export CARGO_PROFILE_DEV_OPT_LEVEL=0
make -C "$root" dist PLATFORM="$platform" PROFILE="${PROFILE:-dev}"
rm -rf "$work"
mkdir -p "$work"
cd "$work"
cmake -E tar xf "$target"/dist/gboost-*-"$platform".*
mv gboost-* "$prefix"
read -ra flags <<< "$(PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig pkg-config --cflags --libs gboost)"
tests=("$root"/tests/c/*.c)
ending=

case $platform in
    macos-aarch64)
        for library in "${flags[*]}" "-I$prefix/include $prefix/lib/libgboost.a"; do
            # shellcheck disable=SC2086
            "$target/zig/bin/python" -m ziglang cc -target aarch64-macos \
                "$prefix/cbindings/c/demo.c" $library -o demo
            [[ $library == *.a ]] || grep -q '@rpath/libgboost\.[0-9]*\.dylib' demo
        done
        exit
        ;;
    linux-aarch64)
        cc=aarch64-linux-gnu-gcc system=Linux
        run=(qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="$prefix/lib" -E LOCPATH="$native")
        flags+=(-pthread)
        ;;
    windows-x86_64)
        cc=x86_64-w64-mingw32-gcc system=Windows ending=.exe
        run=(wine)
        flags+=(-static -pthread)
        export WINEPREFIX=$target/platforms/wine WINEPATH="$prefix/bin;$work" WINEDEBUG=-all LC_ALL=C.UTF-8
        # No dialog for a crash, and no offer to download Mono or Gecko.
        export WINEDLLOVERRIDES="winedbg.exe=;mscoree=;mshtml="
        trap 'wineserver --kill || true' EXIT
        $cc -shared "$root/tests/platforms/bcryptprimitives.c" -o bcryptprimitives.dll
        wineboot --init > /dev/null 2>&1
        # These fork, or need signals and terminals.
        mapfile -t tests < <(printf '%s\n' "${tests[@]}" | grep -Ev '/(host|posix_files|small_stack|verbose)\.c$')
        tests+=("$root"/tests/platforms/windows_*.c)
        ;;
esac

build_and_run() {
    program=./$(basename "$1" .c)$ending
    $cc -std=c11 -D_GNU_SOURCE -DTESTS_DIR="\"$root/tests\"" -O2 -Wall -Wextra -pedantic -Werror \
        "$1" "${flags[@]}" -lm -o "$program"
    timeout 600 "${run[@]}" "$program"
}

for test in "${tests[@]}"; do
    echo "run $(basename "$test" .c)"
    build_and_run "$test"
done

echo "-- the same models and results as on this machine"
"$native/digests" > expected
build_and_run "$root/tests/platforms/digests.c" | diff --strip-trailing-cr expected -

echo "-- CMake"
cmake -S "$prefix/cbindings/c" -B cmake -DCMAKE_SYSTEM_NAME=$system -DCMAKE_C_COMPILER=$cc \
    -DCMAKE_PREFIX_PATH="$prefix" > /dev/null
cmake --build cmake > /dev/null
cc -I"$root/include" "$root/cbindings/c/demo.c" "$native/../libgboost.so" -lm -o native
LD_LIBRARY_PATH=$native/.. ./native expected.gboost > /dev/null
for program in cmake/demo*; do
    rm -f demo.gboost
    "${run[@]}" "$program" demo.gboost > /dev/null
    cmp expected.gboost demo.gboost
done

echo "-- the command"
command=("${run[@]}" "$prefix/bin/gboost$ending")
printf '%s\r\n' x,y 1,né 2,né 3,né 7,sí 8,sí 9,sí > 表.csv
"${command[@]}" train 表.csv --label y -o 模型.gboost preset=none
[[ -s 模型.gboost && $("${command[@]}" predict 模型.gboost 表.csv | tail -n 1) == sí,* ]]

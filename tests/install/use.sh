#!/usr/bin/env bash
# Usage: with-prefix.sh PREFIX use.sh TREE WORK
# Uses an installed gboost in each documented way. TREE is the clone or tarball it came from.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
tree=$1
work=$2
mkdir -p "$work"
cd "$work"
lib=$(pkg-config --variable=libdir gboost)
read -ra cflags <<< "-O2 $(pkg-config --cflags gboost)"
read -ra shared <<< "$(pkg-config --libs gboost)"
read -ra fully_static <<< "-static $(pkg-config --static --libs gboost)"
static=("$lib/libgboost.a" -lpthread -ldl -lm)
demo=$tree/cbindings/c/demo.c

echo "-- exports and SONAME"
"$here/../exports.sh" "$lib/libgboost.so"
"$here/../exports.sh" "$lib/libgboost.a"
[[ $(objdump -p "$lib/libgboost.so") =~ SONAME\ +libgboost\.so\.[0-9]+ ]]

echo "-- the command"
printf '%s\n' x,y 1,no 2,no 3,no 7,yes 8,yes 9,yes > table.csv
"$GBOOST_PREFIX/bin/gboost" train table.csv --label y -o table.gboost preset=none
[[ $("$GBOOST_PREFIX/bin/gboost" predict table.gboost table.csv | tail -n 1) == yes,* ]]

echo "-- pkg-config and CMake, shared and static"
cc "${cflags[@]}" "$demo" "${shared[@]}" -o shared
cc "${cflags[@]}" "$demo" "${static[@]}" -o static
cc "${cflags[@]}" "$demo" "${fully_static[@]}" -o fully_static
cmake -S "$tree/cbindings/c" -B cmake > /dev/null
cmake --build cmake > /dev/null
./shared > expected
for program in ./static ./fully_static cmake/demo cmake/demo_static; do
    env -u LD_LIBRARY_PATH "$program" | diff expected -
done

echo "-- beside another Rust static library, in either order"
rustc --edition 2024 --crate-type staticlib -O -C lto "$here/other.rs"
cc "${cflags[@]}" "$here/beside_rust.c" libother.a "${static[@]}" -o beside_rust
./beside_rust
cc "${cflags[@]}" "$here/beside_rust.c" "${static[@]}" libother.a -o beside_rust
./beside_rust

echo "-- dlopen cycles and an address-space limit"
cc "${cflags[@]}" "$here/dlopen.c" -pthread -ldl -lm -o dlopen
./dlopen "$lib/libgboost.so"
cc "${cflags[@]}" "$here/memory_limit.c" "${shared[@]}" -lm -o memory_limit
./memory_limit

echo "-- a small stack, and each floating-point mode"
for test in small_stack float_mode; do
    cc "${cflags[@]}" -D_GNU_SOURCE -DTESTS_DIR="\"$here/..\"" "$here/../c/$test.c" "${shared[@]}" \
        -lm -pthread -o $test
    ./$test
done

for makefile in "$tree"/cbindings/*/Makefile; do
    binding=$(dirname "$makefile")
    name=$(basename "$binding")
    echo "-- the example of cbindings/$name"
    if make -s -C "$binding" probe > /dev/null 2>&1; then
        make -s -C "$binding" example OUT="$work/cbindings/$name"
    else
        echo "SKIPPED the example of cbindings/$name: no toolchain"
        test -z "${NO_SKIP:-}"
    fi
done

#!/usr/bin/env bash
# Installs the last commit as a new user would: from a clone, from the tarball, and through
# pip, R and Cargo.
# Set CARGO_TARGET_DIR to an absolute path to keep the compiled dependencies between runs.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset MAKEFLAGS MAKELEVEL

git clone --quiet --config advice.detachedHead=false "file://$root" "$work/clone"
tests=$work/clone/tests
target=${CARGO_TARGET_DIR:-$work/clone/target}

echo "== From a clone"
make -C "$work/clone" demo
make -C "$work/clone" install PREFIX=/opt/gboost DESTDIR="$work/staged"
mv "$work/staged/opt/gboost" "$work/moved"
"$tests/with-prefix.sh" "$work/moved" "$tests/install/use.sh" "$work/clone" "$work/use-clone"

echo "== From the tarball"
make -C "$work/clone" dist
mkdir "$work/unpacked"
tar -C "$work/unpacked" --strip-components=1 -xzf "$target"/dist/*-linux-"$(uname -m)".tar.gz
"$tests/with-prefix.sh" "$work/unpacked" "$tests/install/use.sh" "$work/unpacked" "$work/use-tarball"

echo "== On glibc 2.17"
if command -v micromamba > /dev/null; then
    micromamba create --quiet --yes --prefix "$work/old" --channel conda-forge \
        "sysroot_$(uname -m | sed 's/x86_64/64/; s/^/linux-/')=2.17" libgcc
    sysroot=$(echo "$work"/old/*-conda-linux-gnu/sysroot)
    for library in libgboost.so libgboost.a; do
        cc --sysroot="$sysroot" -B"$sysroot/usr/lib64" -L"$sysroot/lib64" -L"$work/old/lib" \
            "$work/unpacked/cbindings/c/demo.c" -I"$work/unpacked/include" \
            "$work/unpacked/lib/$library" -lpthread -ldl -lm -o "$work/old/demo"
        LD_BIND_NOW=1 "$sysroot"/lib64/ld-2.17.so \
            --library-path "$sysroot/lib64:$work/old/lib:$work/unpacked/lib" \
            "$work/old/demo" "$work/old/model"
    done
    LD_BIND_NOW=1 "$sysroot"/lib64/ld-2.17.so --library-path "$sysroot/lib64:$work/old/lib" \
        "$work/unpacked/bin/gboost" --version
else
    echo "SKIPPED glibc 2.17: no micromamba"
    test -z "${NO_SKIP:-}"
fi

echo "== As Python and R packages"
"$tests/install/packages.sh" "$work/clone" "$work/packages"

echo "== As a Cargo dependency"
cargo new --quiet --vcs none "$work/dependent"
cd "$work/dependent"
cp "$tests/install/dependent.rs" src/main.rs
cargo add --quiet gboost --git "file://$work/clone"
cargo run --quiet

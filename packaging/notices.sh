#!/usr/bin/env bash
# Usage: notices.sh PACKAGE FILE RUST-TARGET
# Prints the licences of the crates that are compiled into a package's file. Run it after a build.
set -euo pipefail
shopt -s nullglob

echo "$2 includes Rust's standard library (MIT OR Apache-2.0) and these crates."
"${CARGO:-cargo}" tree --package "$1" --target "$3" --edges normal,no-proc-macro --no-dedupe --prefix none \
    --format '{p} {l}' | grep -Ev '^gboost(-cli)? ' | sort -u | while read -r name version licence; do
    printf '\n======== %s %s (%s)\n\n' "$name" "$version" "$licence"
    folders=("${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$name-${version#v}"/)
    find "${folders[0]}" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' \) \
        -print0 | sort -z | xargs -0r cat
done

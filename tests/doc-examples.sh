#!/usr/bin/env bash
# Usage: doc-examples.sh LIBRARY_DIR PAGE.md...
# Compiles and runs each ```c block as a whole program, in an empty folder. It must exit with 0.
set -euo pipefail
shopt -s nullglob
library=$(realpath "$1")
shift
include=$(realpath "$(dirname "$0")/../include")
work=$library/doc-examples
rm -rf "$work"
mkdir -p "$work"

awk -v work="$work" '
    /^ *```/ && file { close(file); file = ""; next }
    /^ *```[cC] *$/ {
        page = FILENAME
        gsub("/", "-", page)
        file = work "/" page "-" FNR ".c"
        printf "#line %d \"%s\"\n", FNR + 1, FILENAME > file
        next
    }
    file { print > file }
' "$@" < /dev/null

for source in "$work"/*.c; do
    folder=${source%.c}
    echo "example $(basename "$folder")"
    mkdir "$folder"
    ${CC:-cc} -std=c11 -Wall -Wextra -pedantic -Werror "$source" -o "$folder/example" \
        -I"$include" -L"$library" -Wl,-rpath,"$library" -lgboost -lm -pthread
    (cd "$folder" && ./example > output 2>&1) || { cat "$folder/output"; exit 1; }
done

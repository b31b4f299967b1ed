#!/usr/bin/env bash
# Usage: exports.sh LIBRARY
# Checks that a shared or static library exports the header's gb_* calls and nothing else, and that
# the C tests call each of them.
set -euo pipefail
root=$(dirname "$0")/..

calls() { grep -ohE '\bgb_[a-z0-9_]+\(' "$@" | tr -d '(' | sort -u; }
declared=$("${CC:-cc}" -E -P "$root/include/gboost.h" | calls)
case $1 in
    *.a) table=--extern-only ;;
    *) table=--dynamic ;;
esac
diff <(echo "$declared") <(nm $table --defined-only "$1" | awk 'NF == 3 { print $3 }' | sort -u)

untested=$(comm -23 <(echo "$declared") <(calls "$root"/tests/c/*.[ch]))
if [[ $untested ]]; then
    echo "No test in tests/c calls:" $untested >&2
    exit 1
fi

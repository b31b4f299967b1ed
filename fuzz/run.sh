#!/bin/sh
# Usage: fuzz/run.sh native|lightgbm|xgboost|params|text [SECONDS]
# Needs nightly Rust and `cargo install --locked cargo-fuzz`. A failing input lands in fuzz/artifacts.
set -eu
cd "$(dirname "$0")/.."
target=$1
corpus=fuzz/corpus/$target
mkdir -p "$corpus"
case $target in
    native) for file in tests/models/*/*.gboost; do cp "$file" "$corpus/$(echo "$file" | tr / -)"; done ;;
    lightgbm) cp tests/imports/*.txt tests/imports/releases/*.txt "$corpus" ;;
    xgboost) cp tests/imports/*.json tests/imports/*.ubj tests/imports/releases/*.json tests/imports/releases/*.ubj tests/imports/releases/*.deprecated "$corpus" ;;
    text) cp fuzz/text/* "$corpus" ;;
    params) split -l 1 fuzz/params.txt "$corpus/seed-" ;;
esac
exec cargo +nightly fuzz run --debug-assertions "$target" "$corpus" -- \
    -max_total_time="${2:-600}" -timeout=30 -rss_limit_mb=2048 -malloc_limit_mb=256 -print_final_stats=1

#!/bin/sh
# Compiles the crates that a project depends on, for the Cargo command in $1. It spoils the checkout's sources.
[ -z "$CARGO_TARGET_DIR" ] || exit 0
manifest=$(cargo locate-project --workspace --message-format plain) || exit
root=$(dirname "$manifest")
grep -q '^source = ' "$root/Cargo.lock" || exit 0
export CARGO_TARGET_DIR="$root/target" CARGO_BUILD_BUILD_DIR="$root/target"

# With every source file emptied, none of the project's code runs, and none of it can end up in the cache.
git ls-files -z ':/*.rs' |
  xargs -0 -r sh -c 'for file; do rm -f "./$file" && printf "#![allow(warnings)]\nfn main() {}\n" >"./$file"; done' sh
sh -c "$1"

cd "$CARGO_TARGET_DIR" || exit 0
# A test could run a finished program that its tree no longer builds.
find . -name incremental -type d -prune -exec rm -rf {} +
find . \( -name deps -o -name build -o -name .fingerprint \) -prune -o ! -type d ! -name CACHEDIR.TAG -exec rm -f {} +
# Cargo compiles a local crate when its source is newer than the result, so every source must be newer than these.
find . -exec touch -h -t 200001010000 {} +

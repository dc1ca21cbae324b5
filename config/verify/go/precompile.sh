#!/bin/bash
# Fills Go's build cache for the command in $1. It spoils the checkout's sources.
# Go keys a package by its own files, and misses a header that C or assembly includes from another folder.
# So such packages are compiled here with a comment that no real tree has, and every run compiles its own.
root=$(git rev-parse --show-toplevel) || exit
mark="// $RANDOM $RANDOM $RANDOM $RANDOM"
while IFS= read -r -d '' file; do
  printf '\n%s\n' "$mark" >>"$file" || exit
done < <(
  find "$root" -xtype f \( -iname '*.s' -o -name '*.swig*' \) -print0
  find "$root" -xtype f -name '*.go' -exec grep -lZ '["`]C["`]' {} +
)
bash -c "$1"

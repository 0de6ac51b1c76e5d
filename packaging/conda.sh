#!/usr/bin/env bash
# conda.sh TARBALL writes a conda package of the same files beside it.
set -euo pipefail
IFS=- read -r name version _ <<<"$(basename "$1" .tar.gz)"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/files"
tar -xzf "$1" -C "$work/files" --strip-components=1
# The program finds its files by itself, so nothing in them is to be rewritten.
cat >"$work/recipe.yaml" <<END
package: {name: $name, version: "$version"}
source: {path: files, use_gitignore: false}
build:
  script: cp -a bin lib share "\$PREFIX"
  dynamic_linking: {binary_relocation: false}
requirements:
  run: ["__glibc >=2.28"]
about: {summary: A test runner that knows about GPU and host memory, license: Apache-2.0}
END
rattler-build build --quiet --test skip --no-include-recipe --recipe "$work/recipe.yaml" --output-dir "$work/out"
cp "$work"/out/linux-*/*.conda "$(dirname "$1")"

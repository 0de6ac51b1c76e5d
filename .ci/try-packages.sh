#!/usr/bin/env bash
# Unpacks each package outside the checkout, and runs the demo's suite with it on the stand-in GPU.
set -euo pipefail
cd "$(dirname "$0")/.."

place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
mkdir "$place/a tarball"
tar -xzf build/packages/testberth-*.tar.gz -C "$place/a tarball" --strip-components=1
dpkg-deb --extract build/packages/testberth_*.deb "$place/deb"

for prefix in "$place/a tarball" "$place/deb/usr"; do
  examples/demo.sh build/release "$prefix/bin/testberth" >"$place/log" 2>&1 || { cat "$place/log" && exit 1; }
  if grep "testberth: warning" "$place/log"; then exit 1; fi
done
echo "Both packages pass the demo's suite."

#!/usr/bin/env bash
# Installs each package for this kind of machine outside the checkout, and runs the demo's suite with it on the stand-in GPU.
set -euo pipefail
cd "$(dirname "$0")/.."

place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
machine=$(uname -m)
mkdir "$place/a tarball"
tar -xzf build/packages/testberth-*-linux-"$machine".tar.gz -C "$place/a tarball" --strip-components=1
dpkg-deb --extract build/packages/testberth_*.deb "$place/deb"
/usr/bin/python3 -m venv "$place/venv"
"$place/venv/bin/pip" install --quiet --no-index build/packages/testberth-*_"$machine".whl
MAMBA_ROOT_PREFIX=$place/mamba micromamba create -q -y --offline -p "$place/conda" build/packages/testberth-*.conda

for prefix in "$place/a tarball" "$place/deb/usr" "$place/venv" "$place/conda"; do
  examples/demo.sh build/release "$prefix/bin/testberth" >"$place/log" 2>&1 || { cat "$place/log" && exit 1; }
  if grep "testberth: warning" "$place/log"; then exit 1; fi
done
echo "All four packages pass the demo's suite."

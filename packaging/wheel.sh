#!/usr/bin/env bash
# wheel.sh TARBALL writes a wheel of the same files beside it. pip puts them into the environment's own bin and lib.
set -euo pipefail
IFS=- read -r name version _ machine <<<"$(basename "$1" .tar.gz)"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/$name-$version".{data/data,dist-info}
tar -xzf "$1" -C "$work/$name-$version.data/data" --strip-components=1
cat >"$work/$name-$version.dist-info/METADATA" <<END
Metadata-Version: 2.1
Name: $name
Version: $version
Summary: A test runner that knows about GPU and host memory
License: Apache-2.0
END
cat >"$work/$name-$version.dist-info/WHEEL" <<END
Wheel-Version: 1.0
Generator: $name
Root-Is-Purelib: false
Tag: py3-none-manylinux_2_28_$machine
END
/usr/bin/python3 -m wheel pack --dest-dir "$(dirname "$1")" "$work"

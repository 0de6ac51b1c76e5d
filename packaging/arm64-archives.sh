#!/usr/bin/env bash
# arm64-archives.sh FOLDER unpacks Debian's static SQLite and pugixml for arm64 there. The system's package lists stay
# as they are.
set -euo pipefail
[[ -d $1 ]] && exit
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial"
apt=(apt-get -qq -o APT::Architectures=arm64 -o APT::Architecture=arm64 -o "Dir::State::Lists=$work/lists"
  -o "Dir::Cache=$work" -o Dir::State::status=/dev/null -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
(cd "$work" && "${apt[@]}" download libsqlite3-dev libpugixml-dev)
for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$work/files"; done
mv "$work/files" "$1"

#!/usr/bin/env bash
# libraries.sh PREFIX PART... builds for Windows what Debian has only for Linux, from Debian's source packages. A part
# that is in PREFIX already is left as it is. The parts are the functions named part_* below.
set -euo pipefail
toolchain=$(realpath "$(dirname "$0")")/toolchain.cmake
export MINGW_LIBRARIES=$1
prefix=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# unpack PACKAGE/RELEASE, with package lists of its own, so that the system's stay as they are.
unpack() {
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/lists/partial"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)") mirror
  if [[ ! -d lists ]]; then
    mkdir -p lists/partial
    # shellcheck disable=SC2016 # it is for apt to expand
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    printf "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s %s main\n" \
      "$mirror" bookworm "$mirror" trixie >sources.list
    "${apt[@]}" update
  fi
  "${apt[@]}" source "$1"
}

# make_and_install SOURCE [OPTION...]
make_and_install() {
  local folder
  folder=$(mktemp -d -p "$work")
  cmake -S "$1" -B "$folder" -G Ninja --toolchain "$toolchain" --install-prefix "$prefix" -DCMAKE_BUILD_TYPE=None "${@:2}"
  cmake --build "$folder" --parallel "$(nproc)" --target install
}

# describe_headers NAME DEBIAN_PACKAGE TARGET lets find_package(NAME) find them. Debian's own files lead to /usr/include.
describe_headers() {
  local folder=$prefix/share/$1
  mkdir -p "$folder"
  cat >"$folder/$1Config.cmake" <<END
add_library($3 INTERFACE IMPORTED)
target_include_directories($3 INTERFACE "$prefix/include")
END
  cat >"$folder/$1ConfigVersion.cmake" <<END
set(PACKAGE_VERSION $(dpkg-query -W -f '${source:Upstream-Version}' "$2" | grep -oE '^[0-9.]+'))
set(PACKAGE_VERSION_COMPATIBLE TRUE)
END
}

# These are the same on every system. The links keep glibc's headers out of the search path.
part_headers() {
  mkdir -p "$prefix/include"
  ln -sfn -t "$prefix/include" /usr/include/{asio,asio.hpp,CL,fmt,nlohmann,tl,toml++,vk_video,vulkan}
  describe_headers fmt libfmt-dev fmt::fmt
  describe_headers nlohmann_json nlohmann-json3-dev nlohmann_json::nlohmann_json
  describe_headers tl-expected libexpected-dev tl::expected
  describe_headers tomlplusplus libtomlplusplus-dev tomlplusplus::tomlplusplus
}

part_pugixml() {
  unpack pugixml/bookworm
  make_and_install pugixml-*/ -DCMAKE_CXX_FLAGS=-O2
}

part_sqlite() {
  unpack sqlite3/bookworm
  (cd sqlite3-*/ && ./configure --disable-tcl && make sqlite3.c)
  x86_64-w64-mingw32-gcc-posix -O1 -DSQLITE_OMIT_LOAD_EXTENSION -c sqlite3-*/sqlite3.c
  mkdir -p "$prefix/lib"
  x86_64-w64-mingw32-ar rcs "$prefix/lib/libsqlite3.a" sqlite3.o
  cp sqlite3-*/sqlite3.h "$prefix/include"
}

part_googletest() {
  make_and_install /usr/src/googletest -Dgtest_disable_pthreads=ON
}

part_rapidcheck() {
  unpack rapidcheck/trixie
  make_and_install rapidcheck-*/ -DCMAKE_UNITY_BUILD=ON
}

# Khronos' loader, twice. Every program is elevated under Wine, so one that obeys its variables all the same stands in
# for an ordinary user's.
part_vulkan_loader() {
  unpack vulkan-loader/trixie
  local source version kind
  source=$(echo "$work"/vulkan-loader-*/)
  version=$(basename "$source" | grep -oE '[0-9]+\.[0-9]+\.[0-9]+')
  cmake -S "$source/vulkan-headers" -B headers -DVULKAN_HEADERS_ENABLE_MODULE=OFF -DVULKAN_HEADERS_ENABLE_TESTS=OFF
  cmake --install headers --prefix "$work/vulkan"
  mkdir -p "$source/loader/generated"
  python3 "$source/scripts/generate_source.py" vulkan/share/vulkan/registry --generated-version "$version" --incremental
  for kind in elevated:OFF ordinary:ON; do
    MINGW_LIBRARIES=$work/vulkan make_and_install "$source" "-DLOADER_USE_UNSAFE_FILE_SEARCH=${kind#*:}" \
      "-DCMAKE_INSTALL_BINDIR=loaders/${kind%:*}"
  done
}

for part; do
  [[ -e $prefix/$part.done ]] && continue
  echo "Building $part for Windows"
  # A subshell that is not tested, so that its first error still ends it.
  set +e
  (set -e && "part_$part") >log 2>&1
  status=$?
  set -e
  ((status == 0)) || { cat log >&2 && exit 1; }
  touch "$prefix/$part.done"
done

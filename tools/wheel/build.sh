#!/usr/bin/env bash
# build.sh PYTHON FOLDER: writes the wheel there. PYTHON has what pyproject.toml requires for building.
set -euo pipefail

python=$1 output=$2
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=${here%/tools/wheel}
# shellcheck source=tools/scripts/setup.sh
source "$root/tools/scripts/setup.sh"
# shellcheck source=tools/wheel/toolchain.sh
source "$here/toolchain.sh"
# shellcheck source=tools/wheel/libraries.sh
source "$here/libraries.sh"

work=$dev_cache/wheel
toolchain=$work/toolchain libraries=$work/libraries
target=x86_64-conda-linux-gnu

require_machine() {
  [[ $(uname -sm) == "Linux x86_64" ]] || fail "the wheel is for Linux on x86-64, and this is $(uname -sm)."
  command -v apt-get >/dev/null || fail "building the wheel needs Debian or Ubuntu, for the sources of some libraries."
  command -v dpkg-source >/dev/null || fail "building the wheel needs dpkg-source. Run: sudo apt-get install dpkg-dev"
  [[ $work == /* && $work != *[[:space:]]* ]] || fail "set ZOO_DEV_CACHE to an absolute path without spaces."
}

# pip clones to a new folder each time. With the sources in one place, only what has changed is compiled.
mirror_sources() {
  rsync --recursive --links --perms --checksum --delete --delete-excluded --exclude=/.git \
    --filter="dir-merge,- .gitignore" "$root/" "$work/source"
}

compile() {
  cd "$work/source"
  # Configure anew, but keep the precompiled header, which scikit-build-core deletes in each new environment.
  rm -f "$work"/build/{CMakeCache.txt,.skbuild-info.json}
  # Named first, since libtorch exports parts of std::filesystem by accident, and another build of it may not.
  LDFLAGS+=" -lstdc++"
  # auditwheel takes Expat for granted, and slim container images lack it.
  local static_expat=-Dpkgcfg_lib_expat_expat=$toolchain/lib/libexpat.a
  LDFLAGS+=" -Wl,--exclude-libs=libexpat.a"
  # The build runs the engine once, and CMake takes the folders in LDFLAGS for ones that the loader knows.
  CMAKE_PREFIX_PATH+=:$torch_prefix:$arrow_prefix:$lightgbm_prefix:$silero_prefix:$resemblyzer_prefix \
    CUDAToolkit_ROOT=$toolchain SKBUILD_BUILD_DIR=$work/build \
    CMAKE_ARGS="-DCMAKE_BUILD_RPATH=$libraries/lib:$toolchain/lib $static_expat" \
    "$python" -c 'import sys, scikit_build_core.build as b; b.build_wheel(sys.argv[1])' "$work/stages/compiled"
}

# Copies in every library that neither manylinux nor the wheels of torch and pyarrow provide.
bundle() {
  local provided=('libtorch*' 'libc10*' 'libgomp.so.*' 'libcudart.so.*' 'libnccl.so.*' 'libarrow.so.*' 'libparquet.so.*')
  # It is bundled as if it had been built here: the package `lightgbm` would bring SciPy along.
  cp "$lightgbm_prefix/lib/lib_lightgbm.so" "$libraries/lib"
  cp -rT "$lightgbm_prefix"-*.dist-info/licenses "$libraries/licences/lightgbm"
  cp -rT "$silero_prefix"/silero_vad-*.dist-info/licenses "$libraries/licences/silero-vad"
  install -D "$resemblyzer_prefix"/Resemblyzer-*.dist-info/LICENSE "$libraries/licences/resemblyzer/LICENSE"
  AUDITWHEEL_LD_LIBRARY_PATH=$libraries/lib:$toolchain/lib "$python" -m auditwheel repair --zip-compression-level 0 \
    --plat manylinux_2_28_x86_64 --only-plat "${provided[@]/#/--exclude=}" \
    --wheel-dir "$work/stages/bundled" "$work"/stages/compiled/*.whl
  "$python" -m wheel unpack --dest "$work/stages/unpacked" "$work"/stages/bundled/*.whl
  "$python" "$here/licences.py" "$work"/stages/unpacked/* "$toolchain" "$libraries"
  "$python" -m wheel pack --dest-dir "$output" "$work"/stages/unpacked/*
}

require_machine
mkdir -p "$work"
exec 9>"$work/lock"
flock 9

# pip's PYTHONPATH hides a new environment's own pip, and another libtorch would not be the one that users have.
system_python=$python
PYTHONPATH='' CMAKE_PREFIX_PATH='' install_libtorch
PYTHONPATH='' install_arrow
PYTHONPATH='' install_lightgbm
PYTHONPATH='' install_speech_weights
use_toolchain
build_libraries
mirror_sources
rm -rf "$work/stages"
compile
bundle

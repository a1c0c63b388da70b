# shellcheck shell=bash disable=SC2154  # build.sh sets the folders
# A compiler whose programs run on manylinux_2_28, whatever this machine has.

# once NAME COMMAND...: runs the command unless it has succeeded before with these words and this definition.
once() {
  local stamp=$work/stamps/$1 recipe
  recipe=$({ declare -f "$2" && echo "$@"; } | sha256sum)
  [[ ! -f $stamp || $(<"$stamp") != "$recipe" ]] || return 0
  echo "Preparing $1"
  mkdir -p "$work/stamps"
  rm -f "$stamp"
  "${@:2}"
  echo "$recipe" >"$stamp"
}

# conda_prefix FOLDER SPEC...
conda_prefix() {
  "$python" "$here/conda_prefix.py" "$1" "$work/conda" "${@:2}"
}

# The system's libstdc++ may be GCC 7's, and it cannot be bundled: a user's plugin may need a newer one. So we
# link to GCC 7's, and each binary holds its own copy of what GCC 12 added. Only parts without state are safe to
# copy; anything else fails to link.
split_libstdcxx() {
  local folder=$work/libstdc++
  rm -rf "$folder"
  mkdir "$folder"
  conda_prefix "$work/gcc-7" libstdcxx-ng=7.5
  (
    cd "$folder" || exit
    "$target-ar" x "$("$target-g++" -print-file-name=libstdc++.a)" "$@"
    # The rest of this one reads the terminate handler, of which there must be only one.
    "$target-objcopy" --wildcard --keep-global-symbol={'*_M_addref*','*_M_release*','DW.ref.*'} eh_ptr.o
    "$target-ar" rcs libstdc++_newer.a "$@"
    echo "INPUT(\"$work/gcc-7/lib/libstdc++.so.6\" -lstdc++_newer)" >libstdc++.so
  )
}

use_toolchain() {
  local specs system
  mapfile -t specs < <(sed 's/ *#.*//; /^$/d' "$here/toolchain.txt")
  once toolchain conda_prefix "$toolchain" "${specs[@]}"
  export PATH=$toolchain/bin:$PATH
  once libstdc++ split_libstdcxx eh_ptr.o floating_from_chars.o floating_to_chars.o fs_dir.o fs_ops.o fs_path.o \
    functexcept.o istream.o lt5-sstream-inst.o snprintf_lite.o sstream-inst.o string-inst.o

  system="--no-default-config --target=$target --gcc-toolchain=$toolchain --sysroot=$toolchain/$target/sysroot"
  export CC=$toolchain/bin/clang CXX=$toolchain/bin/clang++ NVCC_CCBIN=$toolchain/bin/$target-g++
  export CFLAGS="$system -isystem $libraries/include -isystem $toolchain/include"
  export CXXFLAGS=$CFLAGS
  export LDFLAGS="$system -fuse-ld=lld -L$work/libstdc++ -L$libraries/lib -L$toolchain/lib -pthread -ldl"
  LDFLAGS+=" -Wl,--no-undefined,--gc-sections,--exclude-libs=libstdc++_newer.a"
  export CMAKE_GENERATOR=Ninja CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache
  export CMAKE_PREFIX_PATH=$libraries:$toolchain PKG_CONFIG_LIBDIR=$libraries/lib/pkgconfig:$toolchain/lib/pkgconfig
  export CCACHE_BASEDIR=$work
  unset CPATH CPPFLAGS C_INCLUDE_PATH CPLUS_INCLUDE_PATH CMAKE_ARGS LD_LIBRARY_PATH LIBRARY_PATH PKG_CONFIG_PATH
}

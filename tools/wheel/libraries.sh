# shellcheck shell=bash disable=SC2154  # build.sh sets the folders
# The libraries that conda-forge lacks, or has too large or for too new a system, from the distribution's sources.

# apt with the system's archives and a state of its own, so that it needs no root.
private_apt() {
  apt-get -qq -o "Dir::State::Lists=$work/apt/lists" -o "Dir::Cache=$work/apt" -o Dir::Etc::SourceList=/dev/null \
    -o "Dir::Etc::SourceParts=$work/apt/archives" -o "APT::Sandbox::User=$(id -un)" "$@"
}

update_private_apt() {
  [[ -z ${is_apt_updated:-} ]] || return 0
  local list
  rm -rf "$work/apt/archives"
  mkdir -p "$work/apt/lists/partial" "$work/apt/archives"
  for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
    [[ -f $list ]] || continue
    sed -E 's/^Types:.*/Types: deb deb-src/; /^deb-src /d; s/^deb (.*)/&\ndeb-src \1/' "$list" \
      >"$work/apt/archives/${list##*/}"
  done
  # Some third party's archive may be down. A package that is then missing stops the build by name.
  private_apt update >"$work/apt/log" 2>&1 || true
  is_apt_updated=yes
}

# fetch PACKAGE APT_COMMAND...: enters a new folder, and downloads it there.
fetch() {
  update_private_apt
  rm -rf "$work/unpacked"
  mkdir "$work/unpacked"
  cd "$work/unpacked" || exit
  private_apt "${@:2}" "$1" >/dev/null || fail "apt could not fetch $1. $work/apt/log may say why."
}

# note_origin PACKAGE VERSION LICENCE...: for licences.py.
note_origin() {
  local folder=$libraries/licences/$1
  mkdir -p "$folder"
  echo "$2" >"$folder/VERSION"
  cp "${@:3}" "$folder"
}

# enter_source PACKAGE
enter_source() {
  fetch "$1" source
  cd "$(dirname ./*/debian)" || exit
  note_origin "$1" "$(dpkg-parsechangelog --show-field Version)" debian/copyright
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  "$@" >"$work/last.log" 2>&1 || fail "$1 failed in $PWD:" "$(tail -n 40 "$work/last.log")"
}

# copy_headers PACKAGE
copy_headers() {
  fetch "$1" download
  dpkg-deb --extract ./*.deb .
  cp -r usr/include "$libraries"
  note_origin "$1" "$(dpkg-deb --field ./*.deb Version)" "usr/share/doc/$1/copyright"
}

# build_with_cmake PACKAGE OPTION...
build_with_cmake() {
  enter_source "$1"
  quietly cmake -B out -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON -DBUILD_TESTING=OFF \
    -DCMAKE_INSTALL_PREFIX="$libraries" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_POLICY_VERSION_MINIMUM=3.5 "${@:2}"
  quietly cmake --build out --target install
}

build_highway() {
  build_with_cmake highway -DHWY_ENABLE_CONTRIB=OFF -DHWY_ENABLE_EXAMPLES=OFF -DHWY_ENABLE_TESTS=OFF
  cp -r hwy/contrib "$libraries/include/hwy"  # We use only headers of it, and its library is slow to build.
}

build_htslib() {
  local version
  enter_source htslib
  # Debian moves this folder of htslib's into a package of its own.
  private_apt source --tar-only htscodecs >/dev/null
  mkdir htscodecs
  tar -xf htscodecs_*.orig.tar.* -C htscodecs --strip-components=1
  version=$(basename htscodecs_*.orig.tar.* | sed 's/^htscodecs_//; s/\.orig.*//')
  echo "#define HTSCODECS_VERSION_TEXT \"$version\"" >htscodecs/htscodecs/version.h  # make would ask git.
  cp htscodecs/LICENSE.md "$libraries/licences/htslib/htscodecs.md"
  quietly make -s -j"$(nproc)" install-so install-pkgconfig prefix="$libraries" CC="ccache $CC" LDFLAGS="$LDFLAGS" \
    CFLAGS="$CFLAGS -O2 -fvisibility=hidden -DHAVE_LIBDEFLATE" LIBS="-lbz2 -lcurl -ldeflate -llzma -lm -lz"
  cp -r htslib "$libraries/include"
}

# Every demuxer and every decoder of sound, and no library from elsewhere but zlib: small, and under the LGPL.
build_ffmpeg() {
  local decoders
  enter_source ffmpeg
  cp COPYING.LGPLv2.1 "$libraries/licences/ffmpeg"
  decoders=$(sed -n '/audio codecs \*\//,/subtitles \*\//s/.* ff_\(.*\)_decoder;/\1/p' libavcodec/allcodecs.c | paste -sd,)
  quietly ./configure --prefix="$libraries" --cc="ccache $CC" --enable-shared --disable-static --disable-debug \
    --disable-autodetect --disable-programs --disable-doc --disable-network --disable-everything \
    --disable-{avdevice,avfilter,swscale} --enable-{zlib,demuxers,parsers} --enable-decoder="$decoders"
  quietly make -s -j"$(nproc)" install
}

build_icu() {
  enter_source icu
  cp LICENSE "$libraries/licences/icu"
  cd source || exit
  # Its own folders come first, since the compiler brings another ICU into the toolchain's.
  quietly ./configure --prefix="$libraries" --disable-{extras,icuio,layoutex,samples,tests} CC="ccache $CC" \
    CXX="ccache $CXX" CFLAGS="$CFLAGS -O2" CXXFLAGS="$CXXFLAGS -O2" LDFLAGS="-L$PWD/stubdata -L$PWD/lib $LDFLAGS"
  quietly make -s -j"$(nproc)"
  quietly make -s install
}

# Its own build is for the processor that it runs on.
build_wfa2() {
  fetch libwfa2 source --tar-only
  tar -xf libwfa2_*.orig.tar.* --strip-components=1
  note_origin libwfa2 "$(<VERSION)" LICENSE
  mkdir -p "$libraries/lib" "$libraries/include/wfa2lib"
  # shellcheck disable=SC2086  # several flags
  quietly "$CC" $CFLAGS $LDFLAGS -O3 -shared -fPIC -I. {alignment,system,utils,wavefront}/*.c -lm \
    -Wl,-soname,libwfa2.so -o "$libraries/lib/libwfa2.so"
  cp --parents {alignment,system,utils,wavefront}/*.h "$libraries/include/wfa2lib"
}

build_libraries() {
  mkdir -p "$libraries"
  once protozero copy_headers libprotozero-dev
  once stb copy_headers libstb-dev
  once highway build_highway
  once fmt build_with_cmake fmtlib -DFMT_DOC=OFF -DFMT_TEST=OFF
  once spdlog build_with_cmake spdlog -DSPDLOG_BUILD_EXAMPLE=OFF -DSPDLOG_FMT_EXTERNAL=ON
  once yaml-cpp build_with_cmake yaml-cpp -DYAML_CPP_BUILD_TOOLS=OFF
  once sentencepiece build_with_cmake sentencepiece -DSPM_ENABLE_TCMALLOC=OFF
  # conda-forge's needs libgomp, which manylinux does not provide.
  once soxr build_with_cmake libsoxr -DBUILD_TESTS=OFF -DWITH_LSR_BINDINGS=OFF -DWITH_OPENMP=OFF
  # conda-forge's has a header that includes one that it lacks.
  once cmark-gfm build_with_cmake cmark-gfm -DCMARK_STATIC=OFF -DCMARK_TESTS=OFF
  once icu build_icu
  once htslib build_htslib
  once wfa2 build_wfa2
  once ffmpeg build_ffmpeg
}

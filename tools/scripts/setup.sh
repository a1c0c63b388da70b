# shellcheck shell=bash
# What tools/dev installs. Each function returns at once when its part is already there.

torch_version=2.11.0
arrow_version=27.0.0
lightgbm_version=4.7.0
silero_version=6.3 silero_sha256=4ac390372ab796e13051684f3f61bb87e2ee49ed947626285f4d55a19e6a3b90
resemblyzer_version=0.1.4 resemblyzer_sha256=8f12eb2f1a9982d32e8db7856de754709b59c93a77bcf0ff536584b619a9dd1f
# The two NVIDIA libraries that the wheel's libtorch_cpu.so links to. Its others are for GPUs.
torch_wheels=("torch==$torch_version" nvidia-cuda-cupti==13.0.85 nvidia-cuda-runtime==13.0.96)

debian_packages=(
  ca-certificates ccache clang-19 cmake g++ git lld-19 ninja-build pkg-config python3-venv shellcheck time
  libboost-dev libcurl4-gnutls-dev libfast-float-dev libgmock-dev libgtest-dev libhts-dev libhwy-dev libminizip-dev
  libavcodec-dev libavformat-dev libdeflate-dev libexpat1-dev libopenmpi-dev libstb-dev libswresample-dev
  libcmark-gfm-dev libcmark-gfm-extensions-dev libgumbo-dev libicu-dev libwfa2-dev
  libpcre2-dev libpng-dev libprotozero-dev libsentencepiece-dev libsndfile1-dev libsoxr-dev libspdlog-dev
  libutf8proc-dev libxxhash-dev libyaml-cpp-dev nettle-dev nlohmann-json3-dev openmpi-bin zlib1g-dev
)
# Ubuntu's sentencepiece.pc requires it, but its package does not.
! grep -qsx ID=ubuntu /etc/os-release || debian_packages+=(libprotobuf-dev)
# What the tests make and check files with.
# shellcheck disable=SC2034  # read by tools/dev
test_packages=(bcftools bwa chromium docker-registry ffmpeg gettext openssl samtools sctk skopeo vcftools)

# Outside the checkout, so that every clone shares the downloads and the lint and compiler caches.
dev_cache=${ZOO_DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/zoo-dev}
# shellcheck disable=SC2034  # read by tools/dev
tools_env=$dev_cache/tools
system_python=/usr/bin/python3

export CCACHE_DIR=$dev_cache/ccache CCACHE_BASEDIR=$PWD
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime

fail() {
  printf 'tools/dev: %s\n' "$@" >&2
  exit 1
}

# install_system_packages [MORE...]
install_system_packages() {
  command -v dpkg-query >/dev/null ||
    fail "this is not Debian. Install the equivalents of these, then use 'cmake --preset default':" \
      "${debian_packages[*]}"

  local package missing=() as_root=()
  for package in "${debian_packages[@]}" "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    sudo -n true 2>/dev/null ||
      fail "packages are missing, and installing them needs root. Run this, then try again:" \
        "sudo apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# install_python_env DIR REQUIREMENTS
install_python_env() {
  local stamp
  stamp=$1/installed-$(sha256sum <"$2" | cut -c1-16)
  [[ ! -f $stamp ]] || return 0
  echo "Installing the Python packages in $2"
  "$system_python" -m venv "$1"
  "$1/bin/pip" install --quiet --requirement "$2"
  touch "$stamp"
}

# install_wheels DIR PIP_ARGUMENTS...: unpacks them, so that DIR appears whole or not at all.
install_wheels() {
  rm -rf "$1.partial"
  "$system_python" -m venv --clear "$dev_cache/pip"
  "$dev_cache/pip/bin/pip" install --quiet --no-compile --target "$1.partial" "${@:2}"
  mv "$1.partial" "$1"
}

# Sets torch_prefix: the user's CMAKE_PREFIX_PATH if that holds a libtorch, else the official wheel.
install_libtorch() {
  local prefixes folder=$dev_cache/torch-$torch_version wheels=(--no-deps "${torch_wheels[@]}") size="550 MB"
  if [[ -e /proc/driver/nvidia/version || -e /dev/dxg ]]; then
    folder+=-gpu wheels=("torch==$torch_version") size="3 GB, with its GPU libraries"
  fi
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
  for torch_prefix in "${prefixes[@]}"; do
    [[ ! -f $torch_prefix/lib/libtorch_cpu.so ]] || return 0
  done

  torch_prefix=$folder/torch
  [[ ! -d $torch_prefix ]] || return 0
  echo "Downloading libtorch $torch_version ($size)"
  install_wheels "$folder" "${wheels[@]}"
}

# Sets arrow_prefix. Debian 12 has no Arrow, and its makers' wheel holds the C++ libraries and headers.
install_arrow() {
  local folder=$dev_cache/arrow-$arrow_version
  arrow_prefix=$folder/pyarrow
  [[ ! -d $arrow_prefix ]] || return 0
  echo "Downloading Arrow $arrow_version (50 MB)"
  install_wheels "$folder" --no-deps "pyarrow==$arrow_version"
}

# Sets lightgbm_prefix. Debian 12 lacks it too.
install_lightgbm() {
  local folder=$dev_cache/lightgbm-$lightgbm_version
  lightgbm_prefix=$folder/lightgbm
  [[ ! -d $lightgbm_prefix ]] || return 0
  echo "Downloading LightGBM $lightgbm_version (4 MB)"
  install_wheels "$folder" --no-deps "lightgbm==$lightgbm_version"
}

# install_pinned NAME VERSION SHA256: one wheel, in a folder of the cache.
install_pinned() {
  [[ ! -d $dev_cache/$1-$2 ]] || return 0
  echo "Downloading $1 $2"
  install_wheels "$dev_cache/$1-$2" --no-deps --requirement <(echo "$1==$2 --hash=sha256:$3")
}

# Sets silero_prefix and resemblyzer_prefix. Their wheels hold the weights that find speech and tell voices apart.
# shellcheck disable=SC2034  # Its callers read them.
install_speech_weights() {
  install_pinned silero-vad "$silero_version" "$silero_sha256"
  install_pinned resemblyzer "$resemblyzer_version" "$resemblyzer_sha256"
  silero_prefix=$dev_cache/silero-vad-$silero_version
  resemblyzer_prefix=$dev_cache/resemblyzer-$resemblyzer_version
}

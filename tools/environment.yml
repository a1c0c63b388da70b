# What CMake needs, from conda-forge. docs/install.md says how to add htslib, WFA2-lib, protozero and stb.
name: zoo
channels: [conda-forge, nodefaults]
dependencies:
  - cmake>=3.25
  - cxx-compiler
  - ninja
  - pkg-config
  - libtorch>=2.11=cpu*
  - libparquet
  - cmark-gfm
  - expat
  - fast_float
  - ffmpeg>=5.1
  - gmock
  - icu
  - libboost-devel
  - libcurl
  - libdeflate
  - libgumbo
  - libhwy
  - liblightgbm
  - libpng
  - libsentencepiece
  - libsndfile
  - libutf8proc
  - minizip
  - nettle
  - nlohmann_json
  - pcre2
  - soxr
  - spdlog
  - xxhash
  - yaml-cpp
  - zlib

# Finds the weights of Silero VAD 6.3 and their licence, where pip has put its makers' package.

find_path(SileroVad_FOLDER silero_vad/data/silero_vad_16k.safetensors)
if(SileroVad_FOLDER)
  set(file ${SileroVad_FOLDER}/silero_vad/data/silero_vad_16k.safetensors)
  file(SHA256 ${file} hash)
  if(hash STREQUAL "64cf7fecff23d5f1c4053940a94290b21959efae78b32b6e535f69758591797d")
    set(SileroVad_WEIGHTS ${file})
  endif()
  file(GLOB SileroVad_LICENCE ${SileroVad_FOLDER}/silero_vad-*.dist-info/licenses/LICENSE)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(SileroVad
  REQUIRED_VARS SileroVad_WEIGHTS SileroVad_LICENCE
  REASON_FAILURE_MESSAGE "Run `pip install --no-deps --target DIR silero-vad==6.3`, and add DIR to CMAKE_PREFIX_PATH.")

# Finds the weights of Resemblyzer 0.1.4 and their licence, where pip has put its makers' package.

find_path(Resemblyzer_FOLDER resemblyzer/pretrained.pt)
if(Resemblyzer_FOLDER)
  file(SHA256 ${Resemblyzer_FOLDER}/resemblyzer/pretrained.pt hash)
  if(hash STREQUAL "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e")
    set(Resemblyzer_WEIGHTS ${Resemblyzer_FOLDER}/resemblyzer/pretrained.pt)
  endif()
  file(GLOB Resemblyzer_LICENCE ${Resemblyzer_FOLDER}/Resemblyzer-*.dist-info/LICENSE)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Resemblyzer
  REQUIRED_VARS Resemblyzer_WEIGHTS Resemblyzer_LICENCE
  REASON_FAILURE_MESSAGE "Run `pip install --no-deps --target DIR resemblyzer==0.1.4`, and add DIR to CMAKE_PREFIX_PATH.")

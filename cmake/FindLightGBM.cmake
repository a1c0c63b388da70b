# Finds LightGBM's library and defines LightGBM::library. Its makers' wheel has no package files or headers.

find_library(LightGBM_LIBRARY _lightgbm)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LightGBM
  REQUIRED_VARS LightGBM_LIBRARY
  REASON_FAILURE_MESSAGE "This zoo will not train trees. Add LightGBM's folder to CMAKE_PREFIX_PATH.")
if(LightGBM_FOUND AND NOT TARGET LightGBM::library)
  add_library(LightGBM::library SHARED IMPORTED)
  set_target_properties(LightGBM::library PROPERTIES IMPORTED_LOCATION ${LightGBM_LIBRARY})
endif()

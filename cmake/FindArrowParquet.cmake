# Finds Arrow's and Parquet's C++ libraries and defines ArrowParquet::libraries.
#
# Arrow's own package files are not used, since the pyarrow wheel has none. Nor has it unversioned names.

find_path(ArrowParquet_INCLUDE_DIR parquet/arrow/reader.h)
if(EXISTS ${ArrowParquet_INCLUDE_DIR}/arrow/util/config.h)
  file(READ ${ArrowParquet_INCLUDE_DIR}/arrow/util/config.h config_header)
  string(REGEX MATCH "ARROW_SO_VERSION \"([0-9]+)" _ "${config_header}")
  set(so_version ${CMAKE_MATCH_1})
endif()
find_library(ArrowParquet_ARROW_LIBRARY NAMES arrow libarrow.so.${so_version})
find_library(ArrowParquet_PARQUET_LIBRARY NAMES parquet libparquet.so.${so_version})

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(ArrowParquet
  REQUIRED_VARS ArrowParquet_PARQUET_LIBRARY ArrowParquet_ARROW_LIBRARY ArrowParquet_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "This zoo will refuse Parquet and Arrow files. Add Arrow's folder to CMAKE_PREFIX_PATH.")

if(ArrowParquet_FOUND AND NOT TARGET ArrowParquet::libraries)
  add_library(ArrowParquet::libraries INTERFACE IMPORTED)
  target_include_directories(ArrowParquet::libraries INTERFACE ${ArrowParquet_INCLUDE_DIR})
  target_link_libraries(ArrowParquet::libraries INTERFACE ${ArrowParquet_PARQUET_LIBRARY} ${ArrowParquet_ARROW_LIBRARY})
endif()

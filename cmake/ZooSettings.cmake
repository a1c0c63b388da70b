# Language, warnings and output folders for every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the shape of an installed one, so `zoo` finds its parts the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(ZOO_PLUGIN_DIR ${PROJECT_BINARY_DIR}/lib/zoo/plugins)

# -fPIC on executables too: one precompiled header can only serve targets with equal flags.
add_compile_options(-fPIC -fno-semantic-interposition -fno-math-errno)
add_compile_options(-Wall -Wextra -Wshadow -Wnon-virtual-dtor -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  # Clang 19 blames us for a deprecated call inside libstdc++ 12's stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 raises both inside std::string, for correct code.
  add_compile_options(-Wno-maybe-uninitialized -Wno-restrict)
endif()
if(ZOO_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

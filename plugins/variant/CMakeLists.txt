add_library(zoo_variant_dependencies INTERFACE)
target_link_libraries(zoo_variant_dependencies INTERFACE PkgConfig::htslib)
target_include_directories(zoo_variant_dependencies SYSTEM INTERFACE ${PROTOZERO_INCLUDE_DIR})

file(GLOB_RECURSE plain CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM plain classifier.cpp plugin.cpp predictor.cpp review/reviewer.cpp task.cpp)
zoo_add_plugin(variant
  SOURCES ${plain}
  TORCH_SOURCES classifier.cpp plugin.cpp predictor.cpp review/reviewer.cpp task.cpp
  LIBRARIES zoo_pileup zoo_variant_dependencies)

set(weights ${CMAKE_CURRENT_SOURCE_DIR}/weights)
set_source_files_properties(weights/shipped.cpp PROPERTIES
  COMPILE_DEFINITIONS ZOO_WEIGHTS_DIR="${weights}" SKIP_UNITY_BUILD_INCLUSION ON
  OBJECT_DEPENDS "${weights}/cnn.safetensors;${weights}/nanopore.safetensors")

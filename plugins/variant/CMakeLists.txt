add_library(zoo_variant_dependencies INTERFACE)
target_link_libraries(zoo_variant_dependencies INTERFACE PkgConfig::htslib)
target_include_directories(zoo_variant_dependencies SYSTEM INTERFACE ${PROTOZERO_INCLUDE_DIR})

file(GLOB_RECURSE plain CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM plain classifier.cpp plugin.cpp predictor.cpp task.cpp)
zoo_add_plugin(variant
  SOURCES ${plain}
  TORCH_SOURCES classifier.cpp plugin.cpp predictor.cpp task.cpp
  LIBRARIES zoo_pileup zoo_variant_dependencies)

set(weights ${CMAKE_CURRENT_SOURCE_DIR}/weights/cnn.safetensors)
set_source_files_properties(weights/shipped.cpp PROPERTIES
  COMPILE_DEFINITIONS ZOO_CNN_WEIGHTS="${weights}" OBJECT_DEPENDS ${weights} SKIP_UNITY_BUILD_INCLUSION ON)

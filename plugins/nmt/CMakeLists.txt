set(with_torch dataset.cpp judge/networks.cpp judge/scorer.cpp
               plugin.cpp predictor.cpp pretrained/bart.cpp pretrained/marian.cpp pretrained/t5.cpp
               references.cpp task.cpp translator.cpp)
file(GLOB_RECURSE plain CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM plain ${with_torch})
zoo_add_plugin(nmt
  SOURCES ${plain}
  TORCH_SOURCES ${with_torch}
  LIBRARIES zoo_transformer PkgConfig::cmark PkgConfig::expat PkgConfig::gumbo PkgConfig::icu PkgConfig::minizip)

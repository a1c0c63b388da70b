# Finding plugins needs no libtorch; loading them does.
add_library(zoo_discovery STATIC inventory.cpp listing.cpp search_path.cpp)
target_link_libraries(zoo_discovery PUBLIC zoo::base)

add_library(zoo_registry STATIC catalogue.cpp installer.cpp library.cpp offer.cpp preset_file.cpp stamp_reader.cpp trial.cpp)
target_compile_definitions(zoo_registry PRIVATE BOOST_DLL_USE_STD_FS)
target_link_libraries(zoo_registry PUBLIC zoo_discovery zoo::core PRIVATE Boost::headers ${CMAKE_DL_LIBS})

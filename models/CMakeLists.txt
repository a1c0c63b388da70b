zoo_add_subdirectories()

# What the SDK offers, under the name that it has when installed.
add_library(zoo_layers INTERFACE)
target_link_libraries(zoo_layers INTERFACE zoo_transformer zoo_tables zoo_search zoo_ops zoo_teams)
add_library(zoo::layers ALIAS zoo_layers)

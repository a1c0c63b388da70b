zoo_add_subdirectories()

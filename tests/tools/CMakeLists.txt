zoo_add_test(library SOURCES library_test.cpp LIBRARIES zoo_c Threads::Threads)
add_dependencies(library_test zoo_plugin_nmt zoo_plugin_tabular)
set_tests_properties(library PROPERTIES ENVIRONMENT "CUDA_VISIBLE_DEVICES=;OMP_WAIT_POLICY=passive")

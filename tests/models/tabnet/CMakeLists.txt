zoo_add_test(tabnet SOURCES tabnet_test.cpp LIBRARIES zoo_tabnet hwy::hwy)
zoo_use_torch_pch(tabnet_test)

add_library(zoo_ops_kernels OBJECT kernels/int8.cpp kernels/kernels.cpp)
target_include_directories(zoo_ops_kernels PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(zoo_ops_kernels PRIVATE hwy::hwy)
zoo_highway_sources(kernels/kernels.cpp)

add_library(zoo_ops STATIC
  add_norm.cpp attention.cpp attention_heads.cpp bf16_product.cpp depthwise.cpp device_kernels.cpp dropout.cpp
  fused.cpp half_linear.cpp int8_attention.cpp int8_choice.cpp int8_linear.cpp int8_matrix.cpp key_cache.cpp
  linear.cpp packed_memory.cpp plain_attention.cpp probes.cpp projected_loss.cpp ragged.cpp row_attention.cpp
  rowwise.cpp scores.cpp windows.cpp workspace.cpp)
target_link_libraries(zoo_ops PUBLIC zoo_teams PRIVATE zoo_ops_kernels hwy::hwy)
zoo_use_torch_pch(zoo_ops)

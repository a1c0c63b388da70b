add_library(zoo_tabnet_kernels OBJECT kernels/chunk.cpp)
target_include_directories(zoo_tabnet_kernels PRIVATE ${PROJECT_SOURCE_DIR})
# Scalable vectors cannot be kept in arrays; those processors use NEON or plain code.
target_compile_definitions(zoo_tabnet_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
target_link_libraries(zoo_tabnet_kernels PRIVATE hwy::hwy)
set_target_properties(zoo_tabnet_kernels PROPERTIES UNITY_BUILD OFF)

add_library(zoo_tabnet STATIC embedder.cpp fused_encoder.cpp packed_encoder.cpp reference_encoder.cpp tabnet.cpp)
target_link_libraries(zoo_tabnet PUBLIC zoo::core PRIVATE zoo_tabnet_kernels hwy::hwy)
zoo_use_torch_pch(zoo_tabnet)

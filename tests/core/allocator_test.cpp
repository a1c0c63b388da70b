#include "core/memory/allocator.h"

#include <ATen/ATen.h>

#include "core/checkpoint/safetensors.h"
#include "tests/support/scratch.h"
#include "zoo/random.h"

namespace zoo::testing {
namespace {

constexpr std::int64_t mega = 1 << 20;

class Tensors : public ScratchTest {
 protected:
  Tensors() {
    install_tensor_allocator();
    release_tensor_cache();
  }
};

TEST_F(Tensors, FreedBlocksAreReused) {
  const auto step = [] { return at::ones({mega}).add(1).mul(2).sum().item<float>(); };
  step();
  const std::size_t mapped = tensor_memory().mapped_blocks;
  for (int i = 0; i < 20; ++i) EXPECT_EQ(step(), 4 * mega);
  EXPECT_EQ(tensor_memory().mapped_blocks, mapped);
}

TEST_F(Tensors, TheCacheStaysNearTheWorkingSetWhenShapesKeepChanging) {
  Random random({1});
  for (int i = 0; i < 200; ++i) at::empty({static_cast<std::int64_t>(random.below(20 * mega))}, at::kByte);
  EXPECT_LT(tensor_memory().cached, 52 * mega);
}

TEST_F(Tensors, TheBudgetFailsARequestBeforeTheProcessOutgrowsIt) {
  const std::size_t usual = memory_budget();
  set_memory_budget(resident_bytes() + (100 * mega));
  std::vector<at::Tensor> held;
  for (const std::int64_t size : {3 * mega, std::int64_t{1000}}) {
    const auto shortfall = memory_shortfall([&] {
      while (held.size() < 1'000'000) held.push_back(at::ones({size}, at::kByte));
    });
    EXPECT_GT(shortfall.value_or(Shortfall()).needed, memory_budget());
    EXPECT_LT(resident_bytes(), memory_budget());
    held.clear();
  }
  set_memory_budget(usual);
}

TEST_F(Tensors, OtherErrorsAreNotTakenForLackOfMemory) {
  EXPECT_THROW(memory_shortfall([] { at::ones({2}).mm(at::ones({3})); }), c10::Error);
}

TEST_F(Tensors, SafetensorsWithAWrongHeaderAreRefused) {
  const auto open = [&](const std::string& header) {
    const std::uint64_t size = header.size();
    const InputFile file =
        write("t", std::string(as_chars(std::as_bytes(std::span(&size, 1)))) + header + "12345678");
    return mistake_in([&] { SafetensorsFile(file.path).read("a"); });
  };
  EXPECT_EQ(open(R"({"a":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}})"), "no error");
  EXPECT_THAT(open(R"({"a":{"dtype":"F32","shape":[3],"data_offsets":[0,12]}})"), HasSubstr("'a' is wrong"));
  EXPECT_THAT(open(R"({"a":{"dtype":"F32","shape":[4611686018427387906],"data_offsets":[0,8]}})"),
              HasSubstr("'a' is wrong"));
  EXPECT_THAT(open(R"({"a":3})"), HasSubstr("cannot be read"));
}

}  // namespace
}  // namespace zoo::testing

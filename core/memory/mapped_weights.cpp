#include "core/memory/mapped_weights.h"

#include <ATen/ATen.h>
#include <sys/mman.h>
#include <unistd.h>

#include <system_error>

#include "zoo/memory.h"

namespace zoo {
namespace {

thread_local bool do_weights_come_next = false;

struct Mapping {
  void* start;
  std::size_t bytes;
};

void unmap(void* context) {
  const std::unique_ptr<Mapping> mapping(static_cast<Mapping*>(context));
  munmap(mapping->start, mapping->bytes);
}

}  // namespace

at::Tensor map_tensor(const File& file, std::uint64_t offset, at::IntArrayRef shape, at::ScalarType type) {
  const std::size_t lead = offset % sysconf(_SC_PAGESIZE);
  const std::size_t bytes = lead + (c10::multiply_integers(shape) * c10::elementSize(type));
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, file.descriptor(),
                     static_cast<off_t>(offset - lead));
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map the weights");
  return at::for_blob(static_cast<char*>(start) + lead, shape)
      .options(at::dtype(type))
      .context(new Mapping{start, bytes}, unmap)
      .make_tensor();
}

void replace_weight(const at::Tensor& weight, const std::function<void()>& pack) {
  const Mapping* mapping = weight.storage().data_ptr().cast_context<Mapping>(unmap);
  if (mapping != nullptr) require_memory(2 * mapping->bytes);  // Reading it takes memory too.
  pack();
  if (mapping != nullptr) madvise(mapping->start, mapping->bytes, MADV_DONTNEED);
}

at::Tensor initial_weight(at::IntArrayRef shape, const std::function<at::Tensor()>& draw) {
  return do_weights_come_next ? at::zeros({}).expand(shape).detach() : draw();
}

WeightsComeNext::WeightsComeNext() {
  do_weights_come_next = true;
}

WeightsComeNext::~WeightsComeNext() {
  do_weights_come_next = false;
}

}  // namespace zoo

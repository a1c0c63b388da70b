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
  std::shared_ptr<const File> file;
  std::uint64_t offset;  // Of `start`.
  std::int64_t version;  // The tensor's, while it still equals the file.
};

void unmap(void* context) {
  const std::unique_ptr<Mapping> mapping(static_cast<Mapping*>(context));
  munmap(mapping->start, mapping->bytes);
}

}  // namespace

void map_tensor(std::shared_ptr<const File> file, std::uint64_t offset, const at::Tensor& tensor) {
  const std::size_t lead = offset % sysconf(_SC_PAGESIZE);
  const std::size_t bytes = lead + tensor.nbytes();
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, file->descriptor(),
                     static_cast<off_t>(offset - lead));
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map the weights");
  tensor.set_data(
      at::for_blob(static_cast<char*>(start) + lead, tensor.sizes())
          .options(at::dtype(tensor.scalar_type()))
          .context(new Mapping{start, bytes, std::move(file), offset - lead, tensor._version()}, unmap)
          .make_tensor());
}

void read_rows(const at::Tensor& weight, std::int64_t first, std::int64_t count, float* out) {
  TORCH_CHECK_INDEX(first >= 0 && first + count <= weight.size(0), "there is no row ", first + count - 1,
                    " in ", weight.sizes());
  const std::span rows(weight.const_data_ptr<float>() + (first * weight.size(1)), count * weight.size(1));
  const Mapping* mapping = weight.storage().data_ptr().cast_context<Mapping>(unmap);
  if (mapping == nullptr || mapping->version != weight._version()) {
    std::ranges::copy(rows, out);
    return;
  }
  const std::ptrdiff_t place = std::as_bytes(rows).data() - static_cast<const std::byte*>(mapping->start);
  mapping->file->read_at(mapping->offset + place, std::as_writable_bytes(std::span(out, rows.size())));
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

#include "core/checkpoint/safetensors.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/memory/mapped_weights.h"
#include "zoo/text.h"

namespace zoo {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr std::uint64_t max_header_bytes = std::uint64_t{16} << 20U;
constexpr std::size_t mapped_from_bytes = std::size_t{256} << 10U;

struct TypeName {
  at::ScalarType type;
  std::string_view name;
};

constexpr auto type_names = std::to_array<TypeName>({{at::kDouble, "F64"},
                                                     {at::kFloat, "F32"},
                                                     {at::kHalf, "F16"},
                                                     {at::kBFloat16, "BF16"},
                                                     {at::kLong, "I64"},
                                                     {at::kInt, "I32"},
                                                     {at::kShort, "I16"},
                                                     {at::kChar, "I8"},
                                                     {at::kByte, "U8"},
                                                     {at::kBool, "BOOL"}});

std::span<std::byte> bytes_of(const at::Tensor& contiguous) {
  return {static_cast<std::byte*>(contiguous.data_ptr()), contiguous.nbytes()};
}

/// Nothing if the description does not fit the file.
std::optional<SafetensorsFile::Entry> parse_entry(const nlohmann::json& json, std::uint64_t data_start,
                                                  std::uint64_t data_bytes) {
  const auto* const known =
      std::ranges::find(type_names, json.at("dtype").get<std::string>(), &TypeName::name);
  const std::vector<std::int64_t> shape = json.at("shape");
  const std::array<std::uint64_t, 2> range = json.at("data_offsets");
  if (known == type_names.end() || range[0] > range[1] || range[1] > data_bytes) return std::nullopt;

  std::uint64_t bytes = c10::elementSize(known->type);
  for (const std::int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes)) return std::nullopt;
  }
  if (bytes != range[1] - range[0]) return std::nullopt;
  return {{known->type, shape, data_start + range[0]}};
}

}  // namespace

void write_safetensors(const NamedTensors& tensors, const ByteSink& sink,
                       const std::function<at::Tensor(const std::string&)>& load,
                       const std::map<std::string, std::string>& metadata) {
  // Widest type first, so that every tensor is aligned for readers that map the file.
  std::vector<std::pair<std::string, at::Tensor>> ordered(tensors.begin(), tensors.end());
  std::ranges::stable_sort(ordered, std::greater(),
                           [](const auto& item) { return item.second.element_size(); });

  nlohmann::json header = nlohmann::json::object();
  if (!metadata.empty()) header["__metadata__"] = metadata;
  std::uint64_t offset = 0;
  for (const auto& [name, tensor] : ordered) {
    const auto* const known = std::ranges::find(type_names, tensor.scalar_type(), &TypeName::type);
    if (known == type_names.end()) {
      throw std::logic_error(cat("cannot save ", name, " of type ", tensor.dtype()));
    }
    header[name] = {{"dtype", known->name},
                    {"shape", tensor.sizes().vec()},
                    {"data_offsets", {offset, offset + tensor.nbytes()}}};
    offset += tensor.nbytes();
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::uint64_t text_bytes = text.size();

  // Small tensors are gathered, since each write is a system call.
  constexpr std::size_t gather_bytes = std::size_t{256} << 10U;
  std::string pending = cat(as_chars(std::as_bytes(std::span(&text_bytes, 1))), text);
  for (const auto& [name, tensor] : ordered) {
    const at::Tensor plain = (load ? load(name) : tensor).detach().cpu().contiguous();
    const std::string_view bytes = as_chars(bytes_of(plain));
    if (pending.size() + bytes.size() <= gather_bytes) {
      pending += bytes;
    } else {
      sink(std::exchange(pending, {}));
      sink(bytes);
    }
  }
  sink(pending);
}

SafetensorsFile::SafetensorsFile(FilePart file) : _file(std::move(file)) {
  const auto damaged = [&](std::string_view why) {
    return InputError(cat(_file.name, " is not a valid safetensors file: ", why, '.'));
  };
  std::uint64_t header_bytes = 0;
  _file.read_at(0, std::as_writable_bytes(std::span(&header_bytes, 1)));
  if (header_bytes > std::min(max_header_bytes, _file.bytes - sizeof header_bytes)) {
    throw damaged("its header is too long");
  }
  std::string text(header_bytes, '\0');
  _file.read_at(sizeof header_bytes, std::as_writable_bytes(std::span(text)));

  const std::uint64_t data_start = sizeof header_bytes + header_bytes;
  try {
    const nlohmann::json header = nlohmann::json::parse(text);
    for (const auto& [name, description] : header.items()) {
      if (name == "__metadata__") continue;
      auto parsed = parse_entry(description, data_start, _file.bytes - data_start);
      if (!parsed) throw damaged(cat("the type, shape or place of ", quote(name), " is wrong"));
      _entries.emplace(name, *std::move(parsed));
    }
  } catch (const nlohmann::json::exception&) {
    throw damaged("its header cannot be read");
  }
}

const SafetensorsFile::Entry& SafetensorsFile::entry(const std::string& name) const {
  const auto found = _entries.find(name);
  if (found == _entries.end()) throw InputError(cat(_file.name, " has no tensor ", quote(name), '.'));
  return found->second;
}

bool SafetensorsFile::fits(const std::string& name, const at::Tensor& destination) const {
  return _entries.contains(name) && destination.sizes() == at::IntArrayRef(entry(name).shape);
}

NamedTensors SafetensorsFile::stand_ins() const {
  NamedTensors tensors;
  for (const auto& [name, stored] : _entries) {
    tensors[name] = at::zeros({}, stored.type).expand(stored.shape).detach();
  }
  return tensors;
}

void SafetensorsFile::rename(const std::function<std::string(std::string)>& new_name) {
  for (auto& [name, stored] : std::exchange(_entries, {})) _entries[new_name(name)] = std::move(stored);
}

at::Tensor SafetensorsFile::read(const std::string& name) const {
  at::Tensor tensor = at::empty(entry(name).shape, entry(name).type);
  read_into(name, tensor);
  return tensor;
}

const SafetensorsFile::Entry& SafetensorsFile::fitting_entry(const std::string& name,
                                                             const at::Tensor& destination) const {
  const Entry& stored = entry(name);
  if (destination.sizes() != at::IntArrayRef(stored.shape)) {
    throw InputError(cat(_file.name, ": ", quote(name), " has the shape ", at::IntArrayRef(stored.shape),
                         ", and the network needs ", destination.sizes(), '.'));
  }
  return stored;
}

void SafetensorsFile::map_into(const std::string& name, const at::Tensor& destination) const {
  const Entry& stored = fitting_entry(name, destination);
  const bool is_as_stored = destination.scalar_type() == stored.type &&
                            (_file.offset + stored.offset) % destination.itemsize() == 0;
  if (is_as_stored && destination.nbytes() >= mapped_from_bytes) {
    map_tensor(_file.file, _file.offset + stored.offset, destination);
  } else {
    destination.set_data(read(name).to(destination.scalar_type()));
  }
}

void SafetensorsFile::read_into(const std::string& name, const at::Tensor& destination) const {
  const Entry& stored = fitting_entry(name, destination);
  if (destination.is_cpu() && destination.is_contiguous() && destination.scalar_type() == stored.type) {
    _file.read_at(stored.offset, bytes_of(destination));
  } else {
    destination.detach().copy_(read(name));
  }
}

}  // namespace zoo

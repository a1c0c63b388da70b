#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/checkpoint/checkpoint.h"
#include "zoo/task.h"

namespace zoo {

/// With `load`, the tensors give only their shapes and types, and each one's values are asked for in turn.
void write_safetensors(const NamedTensors& tensors, const ByteSink& sink,
                       const std::function<at::Tensor(const std::string& name)>& load = nullptr,
                       const std::map<std::string, std::string>& metadata = {});

/// A safetensors file, read a tensor at a time so that loading needs no second copy of a model.
class SafetensorsFile {
 public:
  struct Entry {
    at::ScalarType type;
    std::vector<std::int64_t> shape;
    std::uint64_t offset;
  };

  explicit SafetensorsFile(FilePart file);
  explicit SafetensorsFile(const fs::path& path) : SafetensorsFile(FilePart::whole(path)) {}

  const std::map<std::string, Entry>& entries() const { return _entries; }

  /// Whether it has a tensor of this name, and of that one's shape.
  bool fits(const std::string& name, const at::Tensor& destination) const;

  /// Tensors of their shapes and types, without memory.
  NamedTensors stand_ins() const;

  /// In this object alone.
  void rename(const std::function<std::string(std::string name)>& new_name);

  at::Tensor read(const std::string& name) const;

  /// `destination` must have the tensor's shape; its type and device may differ.
  void read_into(const std::string& name, const at::Tensor& destination) const;

  /// The same for a CPU tensor that will only be read. A large one becomes a mapping of the file.
  void map_into(const std::string& name, const at::Tensor& destination) const;

 private:
  const Entry& fitting_entry(const std::string& name, const at::Tensor& destination) const;
  const Entry& entry(const std::string& name) const;

  FilePart _file;  // Mapped tensors keep it open.
  std::map<std::string, Entry> _entries;
};

}  // namespace zoo

#include "core/import/torch_file.h"

#include <ATen/ATen.h>
#include <caffe2/serialize/inline_container.h>

#include <fstream>
#include <sstream>

#include "core/import/pickle.h"
#include "core/io/files.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo {
namespace {

using Node = Pickle::Node;

std::vector<std::int64_t> integers_in(const Node& sequence) {
  std::vector<std::int64_t> numbers;
  numbers.reserve(sequence.items.size());
  for (const Node* item : sequence.items) numbers.push_back(item->integer);
  return numbers;
}

struct Storage {
  at::ScalarType type = at::kFloat;
  std::int64_t size = 0;

  std::uint64_t bytes() const { return size * c10::elementSize(type); }
};

struct StorageView {
  std::string key;
  std::int64_t offset = 0;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
};

/// Fills the storage that has this key.
using StorageFiller = std::function<void(const std::string& key, std::span<std::byte> bytes)>;

InputError torch_file_refusal() {
  return InputError(
      "its file of weights is damaged, or holds more than named tensors. zoo runs no pickled code.");
}

/// A checkpoint of Lightning's has the tensors' dictionary under a key, beside the optimiser's state.
const Node& dictionary_of_tensors(const Node& root) {
  for (std::size_t i = 0; i < root.items.size(); i += 2) {
    if (root.items[i]->text == "state_dict") return *root.items.at(i + 1);
  }
  return root;  // NOLINT(bugprone-return-const-ref-from-parameter): the caller keeps it.
}

/// What the pickle says of the tensors, whose values lie elsewhere in the file.
struct StateDict {
  std::map<std::string, StorageView> views;
  std::map<std::string, Storage> storages;

  StateDict(const Node& dictionary, std::int64_t file_bytes) {
    static const std::map<std::string, at::ScalarType> types{{"torch.FloatStorage", at::kFloat},
                                                             {"torch.HalfStorage", at::kHalf},
                                                             {"torch.BFloat16Storage", at::kBFloat16},
                                                             {"torch.DoubleStorage", at::kDouble},
                                                             {"torch.LongStorage", at::kLong}};
    for (std::size_t i = 0; i < dictionary.items.size(); i += 2) {
      const Node& call = *dictionary.items.at(i + 1);
      if (call.arguments.at(0)->text != "torch._utils._rebuild_tensor_v2") {
        throw std::out_of_range("not a tensor");
      }
      const auto& view = call.arguments.at(1)->items;  // The storage, an offset, the shape and the strides.
      const auto& id =
          view.at(0)->arguments.at(0)->items;  // "storage", the type, a key, a device and the size.
      const Storage storage{types.at(id.at(1)->text), id.at(4)->integer};
      if (storage.size < 0 || storage.size > file_bytes) throw std::out_of_range("too large");
      storages.emplace(id.at(2)->text, storage);
      views[dictionary.items[i]->text] = {id.at(2)->text, view.at(1)->integer, integers_in(*view.at(2)),
                                          integers_in(*view.at(3))};
    }
  }

  TensorReaders readers(const StorageFiller& fill) const {
    TensorReaders readers;
    for (const auto& entry : views) {
      readers[entry.first] = [fill, view = entry.second, storage = storages.at(entry.second.key)] {
        const at::Tensor values = at::empty({storage.size}, storage.type);
        try {
          fill(view.key, {static_cast<std::byte*>(values.data_ptr()), values.nbytes()});
          return values.as_strided(view.shape, view.strides, view.offset);
        } catch (const c10::Error&) {
          throw torch_file_refusal();
        }
      };
    }
    return readers;
  }
};

TensorReaders open_zipped(const fs::path& path, std::int64_t file_bytes) {
  const auto archive = std::make_shared<caffe2::serialize::PyTorchStreamReader>(path.native());
  const auto [pickle, count] = archive->getRecord("data.pkl");
  std::istringstream text(std::string(static_cast<const char*>(pickle.get()), count));
  return StateDict(dictionary_of_tensors(Pickle(text).root()), file_bytes)
      .readers([archive](const std::string& key, std::span<std::byte> bytes) {
        archive->getRecord("data/" + key, bytes.data(), bytes.size());
      });
}

TensorReaders open_legacy(std::istream& in, const std::shared_ptr<const File>& file) {
  for (int header = 0; header < 3; ++header) const Pickle skipped(in);
  const StateDict state(Pickle(in).root(), static_cast<std::int64_t>(file->size()));
  const Pickle keys(in);
  const auto offsets = std::make_shared<std::map<std::string, std::uint64_t>>();
  std::uint64_t end = in.tellg();
  for (const Node* key : keys.root().items) {
    end += sizeof(std::int64_t);  // Its size again.
    (*offsets)[key->text] = end;
    end += state.storages.at(key->text).bytes();
  }
  if (!in || end > file->size() || offsets->size() != state.storages.size()) {
    throw std::out_of_range("cut short");
  }
  return state.readers([file, offsets](const std::string& key, std::span<std::byte> bytes) {
    file->read_at(offsets->at(key), bytes);
  });
}

}  // namespace

TensorReaders open_torch_file(const fs::path& path) {
  try {
    const auto file = std::make_shared<const File>(File::open_for_reading(path));
    std::ifstream in(path, std::ios::binary);
    return in.peek() == 'P' ? open_zipped(path, static_cast<std::int64_t>(file->size()))
                            : open_legacy(in, file);
  } catch (const std::out_of_range&) {
    throw torch_file_refusal();
  } catch (const c10::Error&) {
    throw torch_file_refusal();
  }
}

}  // namespace zoo

#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "zoo/dataset.h"
#include "zoo/error.h"
#include "zoo/setting_group.h"

namespace zoo::nmt {

struct ReferenceSettings {
  std::vector<std::string> files;

  void declare(const SettingBinder& bind);
};

/// Reports them where nothing would be scored against them.
void check_references(const Settings& settings, Problems& problems);

/// The references of `data.references`, whose lines run over all the corpora that are scored.
class References {
 public:
  explicit References(const ReferenceSettings& settings);

  bool empty() const { return _counts.empty(); }
  /// As the text `further_references` has them.
  std::string of(std::size_t example) const { return example < _lines.size() ? _lines[example] : ""; }
  /// Throws an InputError unless each file has a line for each example, and accounts for them.
  void require_size(std::size_t examples) const;

 private:
  struct Count {
    std::string name;
    std::size_t lines = 0;
    std::size_t to_last_text = 0;
  };

  std::vector<std::string> _lines;
  std::vector<Count> _counts;
};

/// For an evaluation, which keeps every pair. Its batches get those references, if there are any.
std::unique_ptr<Dataset> with_references(std::unique_ptr<Dataset> pairs, const ReferenceSettings& settings);

}  // namespace zoo::nmt

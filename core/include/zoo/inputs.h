#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace zoo {

namespace records {
class Batch;
}

/// A file or folder that the user named.
struct InputFile {
  std::filesystem::path path;  ///< What to open: for a pipe that is read twice, the host's copy of it.
  std::string name;            ///< What to call it in messages.
  bool is_upload = false;  ///< It came in a request to `zoo serve`, so it must not lead to any other file.
  /// A table that came as rows or arrays. It then has no path, and only TableReader reads it.
  std::shared_ptr<const records::Batch> rows;
};

/// Files that belong together, by the family's input names: {"source": a.en, "target": a.de}.
using Corpus = std::map<std::string, InputFile, std::less<>>;

/// Repeating an input adds a corpus.
using Inputs = std::vector<Corpus>;

}  // namespace zoo

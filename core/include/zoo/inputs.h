#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace zoo {

/// A file or folder that the user named.
struct InputFile {
  std::filesystem::path path;  ///< What to open: for a pipe that is read twice, the host's copy of it.
  std::string name;            ///< What to call it in messages.
  bool is_upload = false;  ///< It came in a request to `zoo serve`, so it must not lead to any other file.
};

/// Files that belong together, by the family's input names: {"source": a.en, "target": a.de}.
using Corpus = std::map<std::string, InputFile, std::less<>>;

/// Repeating an input adds a corpus.
using Inputs = std::vector<Corpus>;

}  // namespace zoo

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/io/files.h"
#include "zoo/sources.h"

namespace zoo {

/// Sixteen hexadecimal digits.
std::string short_hash(std::string_view bytes);

/// What has become of a source since an earlier command.
enum class SourceState : std::uint8_t { New, Finished, Edited, Failed, Changed, OtherRecipe, InTheWay };

/// The record of which text was made from which source, and how. It only grows, so commands may share one,
/// and an entry that was cut short is passed over.
class Journal {
 public:
  /// Hashes of a source: of its file's size and times, of its bytes, which decide if those differ, and of its
  /// path.
  struct Fingerprint {
    std::string stamp;
    std::string content;
    std::string path;
  };

  /// Its strings are hashes.
  struct Entry {
    std::string recipe;
    Fingerprint source;
    bool is_whole = false;
    std::string text;
    std::uint64_t kept_bytes = 0;  ///< Of the text, if the journal holds it.
    std::uint64_t offset = 0;
  };

  enum class Texts : std::uint8_t { Hashed, Kept };

  /// `recipe` stands for the model and the settings of this command.
  Journal(const fs::path& path, std::string recipe, Texts texts);

  const File& file() const { return _file; }

  /// Take it before the source is read, so that a change in between counts as one.
  Fingerprint fingerprint(const Source& source);

  /// What earlier commands made under this name, the oldest first.
  const std::vector<Entry>& history(const std::string& name) { return _earlier[short_hash(name)]; }
  SourceState state_of(const Entry& entry, const Source& source);

  Entry add(const std::string& name, const Fingerprint& source, bool is_whole, std::string_view text);
  std::string text_of(const Entry& entry) const;

 private:
  void read_entries();

  File _file;
  std::string _recipe;
  Texts _texts;
  std::map<std::string, std::vector<Entry>> _earlier;
  std::map<std::string, std::string> _contents;  // By the file's status, as it may have many parts.
};

}  // namespace zoo

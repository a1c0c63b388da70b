#pragma once

#include <any>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "zoo/predictor.h"

namespace zoo {

/// One of the files that an input holds or lists, or a part of one.
struct Source {
  std::filesystem::path file;
  std::string part;    ///< What to call it, unless it is the whole file.
  std::string detail;  ///< Whatever else its results depend on, such as the part's times.
};

struct Sources {
  std::string noun;  ///< "recording"
  std::vector<Source> list;
  /// Gives each an item and those that continue it. A source that cannot be read is no error here, even if
  /// it is the only one: its result says so.
  std::unique_ptr<ItemReader> reader;
};

/// A predictor whose inputs are many files. The host can then write a file for each, and resume.
/// When a writer has been given a source's last result, all of that source's text must be in its stream.
/// ResultWriter::published is not called for such files.
class SourcePredictor : public Predictor {
 public:
  enum class Outcome : std::uint8_t { Whole, Partial, Unreadable };

  ~SourcePredictor() override;

  /// In place of `open`. It keeps no file open, since there may be thousands of calls before any reading.
  virtual Sources open_sources(const Corpus& corpus) = 0;

  virtual Outcome outcome_of(const std::any& result) const = 0;
};

/// Whether the host cuts the stream into a file for each source, as for `-o 'subs/*.srt'`.
inline bool is_cut_by_source(const Destination& destination) {
  return destination.name.starts_with('*');
}

}  // namespace zoo

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/predict/framing.h"
#include "core/predict/journal.h"
#include "core/predict/shard.h"

namespace zoo {

/// What to do with the results of an earlier command.
enum class Earlier : std::uint8_t {
  Reuse,      ///< Those that are still true.
  Resume,     ///< `--resume`: the same, but another model or other settings are refused.
  Overwrite,  ///< `--overwrite`: none is kept, nor is a file that zoo did not write.
};

struct SourceRequest {
  fs::path output;  ///< A table, or a pattern such as subs/*.srt.
  std::string format;
  std::string recipe;  ///< A hash of the model and the settings.
  Earlier earlier = Earlier::Reuse;
  Shard shard;
};

bool is_output_pattern(const fs::path& output);

/// Takes the rows of each source, and knows what earlier commands have left. Sources go by their index.
class SourceOutput {
 public:
  virtual ~SourceOutput() = default;

  virtual Journal& journal() = 0;
  virtual SourceState state_of(std::size_t source) = 0;
  /// The file that `put` would replace, if there is one for the source alone.
  virtual fs::path file_of(std::size_t /*source*/) const { return {}; }

  virtual void put(std::size_t source, const Journal::Fingerprint& fingerprint,
                   SourcePredictor::Outcome outcome, std::string_view rows) = 0;

  /// Returns a sentence for each file that could not be written.
  virtual std::vector<std::string> finish() = 0;
};

/// They refer to the sources and the framing.
std::unique_ptr<SourceOutput> open_source_folder(const SourceRequest& request,
                                                 std::span<const Source> sources, const Inputs& inputs,
                                                 const Framing& framing);
std::unique_ptr<SourceOutput> open_source_table(const SourceRequest& request, std::span<const Source> sources,
                                                const Framing& framing);

}  // namespace zoo

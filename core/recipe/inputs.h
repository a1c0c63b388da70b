#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/ledger.h"
#include "core/io/files.h"
#include "core/recipe/recipe.h"
#include "zoo/family.h"

namespace zoo {

bool is_label(const InputSpec& input);
/// Whether a request to `zoo serve` brings it.
bool is_uploaded(const InputSpec& input);

bool uploads_table(const FamilySpec& family);

/// The inputs that a call may bring, the first of which needs no name.
std::vector<InputSpec> uploadable_inputs(const FamilySpec& family);

/// Adds a line to a text. A line break within it is a blank.
void add_line(std::string& lines, std::string_view line);

/// "-" is standard input.
InputFile input_file(const std::string& path);

/// The corpora that the settings PREFIX.NAME list, paired by position. Empty if none is set.
Inputs gather_inputs(const FamilySpec& family, const Settings& settings, const std::string& prefix);

/// Reports inputs that are missing or do not pair up. Without `with_labels`, labels are not required.
void check_inputs(const FamilySpec& family, const Settings& settings, const std::string& prefix,
                  bool with_labels, Problems& problems);

/// See zoo/outputs.h. A plugin may open them without the SDK's readers.
void note_reading(const Inputs& inputs);

/// Those of `input.*`, noted so.
Inputs inputs_to_read(const Recipe& recipe);

/// What the ledger holds, or for a family that keeps no accounts, that all of `count` in this unit were used.
Statements account_for(const Inputs& inputs, const Ledger& ledger, const std::string& role, std::size_t count,
                       const std::string& unit);

/// Whether the file can be read only once.
bool is_pipe(const InputFile& file);
std::optional<InputFile> first_pipe(const Inputs& inputs);

/// Copies pipes to temporary files, since training reads its data more than once.
class PipeCopies {
 public:
  explicit PipeCopies(fs::path cache_dir) : _cache_dir(std::move(cache_dir)) {}

  /// The copies last as long as this object.
  Inputs replace_pipes(Inputs inputs);

 private:
  fs::path _cache_dir;
  std::vector<File> _copies;
};

}  // namespace zoo

#include <algorithm>
#include <deque>
#include <functional>
#include <set>
#include <tuple>

#include "core/base/format.h"
#include "core/base/ledger.h"
#include "core/recipe/inputs.h"
#include "core/runtime/runtime.h"
#include "core/settings/declarations.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/file_settings.h"
#include "zoo/atomic_file.h"
#include "zoo/file_name.h"
#include "zoo/log.h"
#include "zoo/outputs.h"
#include "zoo/preparer.h"
#include "zoo/text.h"

namespace zoo::cli {
namespace {

struct PreparingFamily {
  const FamilySpec* spec;
  const Preparer* preparer;
};

/// The one that the first word names, which is then taken off, or else the only one.
PreparingFamily take_family(std::vector<std::string>& words, const Catalogue& catalogue) {
  std::vector<PreparingFamily> able;
  std::vector<std::string> names;
  for (const FamilyEntry* entry : catalogue.families()) {
    const auto* preparer = dynamic_cast<const Preparer*>(entry->family.get());
    if (preparer == nullptr) continue;
    if (!words.empty() && words[0] == entry->spec.name) {
      words.erase(words.begin());
      return {&entry->spec, preparer};
    }
    able.push_back({&entry->spec, preparer});
    names.push_back(entry->spec.name);
  }
  if (able.size() == 1) return able[0];
  throw InputError(able.empty() ? "no family that is installed prepares data. 'zoo plugins' shows what is."
                                : cat("name the family before the inputs: ", join(names, " or "), '.'));
}

/// Files that appear only once all are written.
class PreparedFiles {
 public:
  Destination open(const fs::path& path) {
    const bool is_stream = path == "-" || fs::is_other(path);
    if (!_paths.insert(is_stream ? path : fs::weakly_canonical(fs::absolute(path))).second) {
      throw InputError(printable(path.native()) +
                       " would be written twice. Give each output a name of its own.");
    }
    declare_output(path);
    const fs::path name = name_without_gz(path);
    return {_files.emplace_back(path).stream(), path == "-" ? "" : name.native(), name.extension()};
  }

  bool uses_standard_output() const { return _paths.contains("-") || _paths.contains("/dev/stdout"); }

  void commit() {
    for (AtomicFile& file : _files) file.commit();
  }

 private:
  std::set<fs::path> _paths;
  std::deque<AtomicFile> _files;
};

/// Files whose lines belong together have the same counts, and share a paragraph.
std::string counts_by_reason(const Statements& statements) {
  const auto amount = [](double count) { return with_commas(static_cast<std::int64_t>(count)); };
  const auto counts = [](const Statement& one) { return std::tie(one.unit, one.used, one.left_out); };
  std::string text;
  for (auto one = statements.begin(); one != statements.end(); ++one) {
    text += one->input;
    if (one + 1 != statements.end() && counts(one[0]) == counts(one[1])) {
      text += " and ";
      continue;
    }
    std::vector<std::vector<std::string>> rows;
    rows.reserve(one->left_out.size());
    for (const auto& [reason, count] : one->left_out) rows.push_back({reason, amount(count)});
    text += cat(": kept ", amount(one->used), " of ", amount(one->read()), ' ', one->unit, '\n',
                format_table(rows, "  "));
  }
  return text;
}

}  // namespace

int run_prepare(const Arguments& arguments, api::Runtime& runtime) {
  std::vector<std::string> words = arguments.plain;
  const PreparingFamily family = take_family(words, runtime.catalogue());
  Problems problems = arguments.problems;
  if (!arguments.has("output")) {
    problems.add("-o is missing: name the file to write, or - for standard output.");
  }
  const Settings settings = resolve_file_settings(*family.spec, family.preparer->preparation_settings(),
                                                  words, arguments, problems);
  problems.raise();
  runtime.start(settings);

  PreparedFiles files;
  Preparation preparation{.settings = settings};
  for (const std::string& path : arguments.values("output")) preparation.outputs.push_back(files.open(path));
  if (const auto path = arguments.value("rejected")) preparation.rejected.emplace(files.open(*path));
  PipeCopies pipes(cache_dir_of(settings));
  preparation.inputs = gather_inputs(*family.spec, settings, "input");
  note_reading(preparation.inputs);
  preparation.inputs = pipes.replace_pipes(preparation.inputs);
  for (const std::string& path : arguments.values("exclude")) {
    preparation.excluded.push_back(pipes.replace_pipes({{{"", input_file(path)}}})[0][""]);
  }

  const std::function<void()> write = family.preparer->survey(preparation);
  const Ledger ledger;
  write();
  const Statements statements = ledger.statements("input");
  if (std::ranges::all_of(statements, [](const Statement& one) { return one.used == 0; })) {
    throw InputError("nothing would be left, so nothing was written.\n" + counts_by_reason(statements));
  }
  files.commit();
  const std::string result =
      arguments.has("json") ? to_text({{"inputs", statements}}) : counts_by_reason(statements);
  files.uses_standard_output() ? inform(result.substr(0, result.size() - 1)) : print(result);
  return 0;
}

}  // namespace zoo::cli

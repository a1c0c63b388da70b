#include "plugins/nmt/corpora/settings.h"

#include <filesystem>

#include "plugins/nmt/corpora/pair_file.h"
#include "zoo/table_files.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

/// The files that this command names as both sides of a corpus.
std::vector<InputFile> named_pair_files(const Settings& settings, const std::string& prefix) {
  const std::vector<std::string>& sources = settings.list(prefix + ".source");
  const std::vector<std::string>& targets = settings.list(prefix + ".target");
  std::vector<InputFile> files;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (i >= targets.size() || targets[i] == sources[i]) files.push_back({sources[i], sources[i]});
  }
  return files;
}

bool is_given(const Settings& settings, const char* key) {
  return settings.has(key) && settings.entry(key).origin.is_users();
}

}  // namespace

void CorpusSettings::declare(const SettingBinder& bind) {
  const SettingBinder files = bind.in(Scope::Files);
  files(pair, Setting::text("data.pair", "auto",
                            "In a corpus of one file, the source's and the target's language or column, as "
                            "en,de or 1,2.")
                  .or_word("auto")
                  .list());
  files(sheet, Setting::text("data.sheet", "auto", "The sheet of an .xlsx file; auto takes the only one.")
                   .or_word("auto"));
}

std::string CorpusSettings::cache_key() const {
  return cat(join(pair, "\n"), '\n', sheet.value_or(""));
}

void check_corpus_settings(const Settings& settings, Problems& problems) {
  const std::vector<std::string>& pair = settings.list("data.pair");
  if (!pair.empty() && (pair.size() != 2 || fold(pair[0]) == fold(pair[1]))) {
    problems.add(settings.locate("data.pair") +
                 ": expected two different names or numbers, as en,de or 1,2.");
  }
  const bool trains = !settings.declares("input.source");
  bool has_pair_file = false;
  bool has_workbook = false;
  for (const std::string prefix : trains ? std::vector{"data.train", "data.valid"} : std::vector{"input"}) {
    for (const InputFile& file : named_pair_files(settings, prefix)) {
      has_pair_file = true;
      if (std::error_code ignored; !std::filesystem::is_regular_file(file.path, ignored)) continue;
      problems.attempt([&] {
        if (is_given(settings, "data.sheet") && kind_of_table(file) == TableKind::Workbook) {
          has_workbook = true;
        }
        if (trains && !settings.has(prefix + ".target")) format_of_pairs(file);
      });
    }
  }
  if (is_given(settings, "data.pair") && !has_pair_file) {
    problems.add(settings.locate("data.pair") +
                 ": has no effect without a corpus that has both sides in one file.");
  }
  if (is_given(settings, "data.sheet") && !has_workbook) {
    problems.add(settings.locate("data.sheet") + ": has no effect without a corpus in an .xlsx file.");
  }
}

void refuse_corpus_settings(const Settings& settings) {
  for (const char* key : {"data.pair", "data.sheet"}) {
    if (!is_given(settings, key)) continue;
    throw InputError(
        settings.locate(key) +
        ": has no effect in translating. zoo prepare writes each side of a corpus to a text file.");
  }
}

}  // namespace zoo::nmt

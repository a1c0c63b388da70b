#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <regex>
#include <utility>

#include "plugins/nmt/import/import.h"
#include "zoo/file_name.h"
#include "zoo/line_reader.h"
#include "zoo/log.h"

namespace zoo::nmt {
namespace {

namespace fs = std::filesystem;

const char* const wizard = "nmt-wizard";

struct WizardPair {
  fs::path source;
  fs::path target;
  std::size_t rule = 0;
  double lines = 0;
};

/// A pattern of file names, with its weight; without one, every line is taken once.
struct Rule {
  Assignment given;
  std::optional<double> weight;
  double lines = 0;
};

/// The corpora that "data" describes.
class WizardData {
 public:
  WizardData(ForeignSettings& settings, std::string source_code, std::string target_code)
      : _settings(settings), _source_code(std::move(source_code)), _target_code(std::move(target_code)) {}

  void import(const Assignment& anchor) {
    const auto sample = _settings.take(Setting::integer("data.sample", "", "").at_least(0));
    const auto train_dir = _settings.take("data.train_dir");
    const std::vector<std::string> entries = _settings.children("data.sample_dist");
    if (entries.empty() || _settings.children("data.sample_dist.0").empty()) {
      // The old form, with one folder below CORPUS_DIR.
      add_folder(old_folder(train_dir, anchor), "data.sample_dist");
    } else {
      if (train_dir) {
        _settings.refuse(*train_dir, "has no effect beside the paths in data.sample_dist. Remove it.");
      }
      for (const std::string& entry : entries) {
        const std::string prefix = "data.sample_dist." + entry;
        const auto path = _settings.take(prefix + ".path");
        add_folder(path, prefix + ".distribution");
      }
    }
    if (_pairs.empty()) {
      // If the reason is already reported, a second message about missing inputs would mislead.
      Assignment broken = anchor;
      broken.is_broken = _settings.has_problems();
      if (!broken.is_broken) return;
      if (!_settings.has("data.train")) _settings.set("data.train.source", {}, broken);
      return;
    }
    assign(sample && sample->values[0] != "0" ? sample : std::nullopt);
  }

 private:
  std::optional<Assignment> old_folder(const std::optional<Assignment>& train_dir, const Assignment& anchor) {
    if (!train_dir && _settings.has("data.train")) return std::nullopt;
    Assignment folder = train_dir.value_or(anchor);
    if (!train_dir) {
      folder.key = "data.train_dir";
      folder.values = {"train"};
    }
    const char* corpus_dir = std::getenv("CORPUS_DIR");
    if (!train_dir && !_settings.has("data.sample_dist") &&
        (corpus_dir == nullptr || _settings.has_problems())) {
      return std::nullopt;
    }
    if (corpus_dir != nullptr && fs::path(folder.values.at(0)).is_relative()) {
      folder.origin.unexpanded = "${CORPUS_DIR}/" + folder.values[0];
      folder.values[0] = fs::absolute(corpus_dir) / folder.values[0];
    }
    return folder;
  }

  void add_folder(const std::optional<Assignment>& given, const std::string& distribution) {
    const std::size_t first_rule = _rules.size();
    for (const std::string& index : _settings.children(distribution)) add_rule(cat(distribution, '.', index));
    const auto folder = given ? _settings.existing_path(*given) : std::nullopt;
    if (!folder) return;
    if (_rules.size() == first_rule) {
      _rules.push_back({*given, 1});
      _rules.back().given.values = {"*"};
    }
    const std::size_t first_pair = _pairs.size();
    for (WizardPair& pair : list_pairs(*given, *folder)) {
      const auto rule = std::find_if(_rules.begin() + static_cast<std::ptrdiff_t>(first_rule), _rules.end(),
                                     [&](const Rule& candidate) { return matches(candidate, pair); });
      if (rule == _rules.end() || rule->weight == 0) {
        warn(given->locate(), ": no pattern takes ", pair.source.filename().native(),
             ", so it is not trained on.");
        continue;
      }
      pair.rule = rule - _rules.begin();
      _pairs.push_back(std::move(pair));
      _cause = *given;
    }
    for (std::size_t rule = first_rule; rule < _rules.size() && _pairs.size() > first_pair; ++rule) {
      if (_rules[rule].weight == 0 || std::ranges::count(_pairs, rule, &WizardPair::rule) > 0) continue;
      warn(_rules[rule].given.locate(), ": the pattern ", quote(_rules[rule].given.values[0]),
           " takes no file, so the others share its weight.");
    }
    if (_pairs.size() == first_pair && _has_listed_pairs) {
      _settings.refuse(*given, "no pattern of its distribution takes any of its files.");
    }
  }

  void add_rule(const std::string& key) {
    const auto given = _settings.take(key);
    if (!given) return;
    try {
      if (given->values.size() != 2) throw std::invalid_argument("");
      if (given->values[0] != "*") std::ignore = std::regex(given->values[0]);
      std::size_t used = 1;
      const auto weight =
          given->values[1] == "*" ? std::nullopt : std::optional(std::stod(given->values[1], &used));
      if (used != given->values[1].size() || !std::isfinite(weight.value_or(0)) || weight.value_or(0) < 0) {
        throw std::invalid_argument("");
      }
      _rules.push_back({*given, weight});
    } catch (const std::exception&) {
      _settings.refuse(*given, cat("expected a regular expression and a weight or \"*\"; found ",
                                   quote(join(given->values)), '.'));
    }
  }

  static bool matches(const Rule& rule, const WizardPair& pair) {
    const std::string& pattern = rule.given.values[0];
    return pattern == "*" || std::regex_search(stem_of(pair.source).first, std::regex(pattern)) ||
           std::regex_search(pair.source.filename().native(), std::regex(pattern));
  }

  /// A file's name without its language code, and that code.
  static std::pair<std::string, std::string> stem_of(const fs::path& file) {
    const fs::path name = name_without_gz(file);
    return {name.stem(), name.has_extension() ? name.extension().native().substr(1) : ""};
  }

  std::vector<WizardPair> list_pairs(const Assignment& given, const fs::path& folder) {
    std::map<std::string, WizardPair> by_stem;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
      const auto [stem, code] = stem_of(entry.path());
      if (code != _source_code && code != _target_code) continue;
      fs::path& side = code == _source_code ? by_stem[stem].source : by_stem[stem].target;
      if (!side.empty()) {
        _settings.refuse(
            given, cat(stem, '.', code, " is in ", folder.native(), " both plain and gzipped. Keep one."));
      }
      side = fs::absolute(entry.path());
    }
    std::vector<WizardPair> pairs;
    std::vector<std::string> unpaired;
    for (const auto& [stem, pair] : by_stem) {
      if (pair.source.empty() || pair.target.empty()) {
        unpaired.push_back(quote((pair.source.empty() ? pair.target : pair.source).filename().native()));
      } else {
        pairs.push_back(pair);
      }
    }
    const std::string form = cat("A corpus is two files with one stem, such as train.", _source_code,
                                 " and train.", _target_code, '.');
    if (!unpaired.empty()) {
      _settings.refuse(given,
                       cat("no partner for ", join(unpaired, ", ", 6), " in ", folder.native(), ". ", form));
    } else if (pairs.empty()) {
      _settings.refuse(given, cat(folder.native(), " holds no corpus. ", form));
    }
    _has_listed_pairs = !pairs.empty();
    return pairs;
  }

  /// A rule's share of the sample is spread over its files by their sizes.
  std::vector<double> lines_per_epoch(std::optional<double> sample) {
    double all = 0;
    double fixed = 0;
    double weights = 0;
    for (WizardPair& pair : _pairs) {
      LineReader lines({pair.source, pair.source});
      while (lines.next()) pair.lines += 1;
      Rule& rule = _rules[pair.rule];
      if (rule.lines == 0 && pair.lines > 0) weights += rule.weight.value_or(0);
      rule.lines += pair.lines;
      all += pair.lines;
      fixed += rule.weight ? 0 : pair.lines;
    }
    const double shared = std::max(sample.value_or(all) - fixed, 0.0);
    if (shared == 0 && weights > 0) {
      warn(_cause.locate(),
           ": the files marked \"*\" fill data.sample, so next to nothing is drawn from the others.");
    }
    std::vector<double> counts;
    counts.reserve(_pairs.size());
    for (const WizardPair& pair : _pairs) {
      const Rule& rule = _rules[pair.rule];
      const double count = rule.weight && pair.lines > 0
                               ? shared * *rule.weight / weights * pair.lines / rule.lines
                               : pair.lines;
      counts.push_back(std::max(count, 1.0));
    }
    return counts;
  }

  void assign(const std::optional<Assignment>& sample) {
    std::vector<std::string> sources;
    std::vector<std::string> targets;
    for (const WizardPair& pair : _pairs) {
      sources.push_back(pair.source);
      targets.push_back(pair.target);
    }
    _settings.set("data.train.source", sources, _cause);
    _settings.set("data.train.target", targets, _cause);
    if (!sample && _rules.size() == 1) return;
    std::vector<std::string> weights;
    double total = 0;
    for (const double count :
         lines_per_epoch(sample ? std::optional(std::stod(sample->values[0])) : std::nullopt)) {
      weights.push_back(cat(count));
      total += count;
    }
    if (_pairs.size() > 1) _settings.set("data.weights", weights, _cause);
    if (sample) _settings.set("trainer.epoch_size", {cat(std::llround(total))}, *sample);
  }

  ForeignSettings& _settings;
  std::string _source_code;
  std::string _target_code;
  std::vector<Rule> _rules;
  std::vector<WizardPair> _pairs;
  Assignment _cause;
  bool _has_listed_pairs = false;
};

void import_wizard_vocabularies(ForeignSettings& settings) {
  std::string tokenization = "tokenization";
  for (const std::string& index : settings.children("preprocess")) {
    const std::string step = "preprocess." + index;
    const auto operation = settings.take(step + ".op");
    if (operation && join(operation->values) == "tokenization" && tokenization == "tokenization") {
      tokenization = step;
      settings.leave_out(step + ".name", "steps have no names here.");
    } else {
      settings.refuse(
          step, "the only step that zoo takes is one tokenization. Apply this one to the files beforehand.");
    }
  }
  for (const std::string side : {"source", "target"}) {
    auto vocabulary = settings.take(cat("tokenization.", side, ".vocabulary"));
    if (auto newer = settings.take(cat("vocabulary.", side, ".path"))) vocabulary = std::move(newer);
    import_vocabulary(settings, side, vocabulary, cat(tokenization, '.', side));
  }
}

/// Keys that the wizard knows, in places where it does not look.
void refuse_misplaced(ForeignSettings& settings) {
  const auto refuse = [&](const std::string& key, const std::string& advice) {
    settings.refuse(key, "this is in the wrong place. " + advice);
  };
  for (const std::string parent : {"options.", "options.config."}) {
    for (const char* name : {"source", "target", "tokenization", "vocabulary", "preprocess"}) {
      refuse(parent + name, "It belongs at the top level.");
    }
    for (const std::string& name : settings.children(parent.substr(0, parent.size() - 1))) {
      if (name == "data" || name == "train_dir" || name.starts_with("sample") || name.ends_with("_file") ||
          name.ends_with("_vocabulary")) {
        refuse(parent + name,
               "Corpora belong in data.sample_dist and vocabularies in vocabulary, both at the top level.");
      }
    }
  }
  refuse("sample_dist", "It belongs in data.");
  for (const char* name : {"model_type", "auto_config"}) {
    refuse(cat("options.config.", name), "It belongs in options.");
  }
  for (const char* name : {"model_type", "auto_config", "config"}) refuse(name, "It belongs in options.");
  for (const std::string name : {"params", "train", "eval", "infer"}) {
    for (const std::string& key : {name, "options." + name}) refuse(key, "It belongs in options.config.");
  }
}

}  // namespace

bool import_wizard(ForeignSettings& settings) {
  const bool has_language = settings.has("source") || settings.has("target");
  if (!settings.has("data.sample_dist") &&
      !(has_language &&
        (settings.has("options") || settings.has("tokenization") || settings.has("preprocess")))) {
    return false;
  }
  if (!settings.model.empty() &&
      (settings.has("modelType") || settings.model.find('.') == std::string::npos)) {
    throw InputError(
        cat("the model ", quote(settings.model),
            " is one of the wizard's, which zoo cannot load. Remove \"model\" to train afresh."));
  }
  refuse_misplaced(settings);
  settings.leave_out("data.batch_size", "it only sets how the wizard reads files.");
  for (const std::string& name : settings.children("data")) {
    if (!name.starts_with("samp") || name == "sample" || name == "sample_dist") continue;
    settings.refuse("data." + name,
                    "no such key in nmt-wizard. Did you mean 'data.sample' or 'data.sample_dist'?");
  }

  const auto source = settings.take(Setting::text("source", "", ""));
  const auto target = settings.take(Setting::text("target", "", ""));
  if (source && target) {
    WizardData(settings, source->values[0], target->values[0]).import(*source);
    // The wizard's train command makes one pass over its sample.
    if (!settings.has("options.config.train.max_step") && !settings.has("trainer.max_time") &&
        !settings.has("trainer.max_steps") && !settings.has("trainer.max_epochs")) {
      settings.set("trainer.max_epochs", {"1"}, *source);
    }
  } else {
    settings.refuse("data.sample_dist",
                    "needs the language codes, source and target, at the top level, to find the files.");
  }
  import_wizard_vocabularies(settings);
  import_model_and_blocks(settings, "options.", "options.config.");

  for (const char* key :
       {"description", "modelType", "imageTag", "build", "parent_model", "serving", "supported_features"}) {
    settings.leave_out(key, "it describes a model that the wizard made or serves; zoo keeps its own record.");
  }
  for (const char* key : {"postprocess", "inference", "inference_options"}) {
    settings.refuse(key, "translations are written as the model makes them. Remove it to do without.");
  }
  for (const char* section : {"options", "vocabulary", "tokenization", "preprocess", "data.sample_dist"}) {
    settings.refuse_rest(section, wizard);
  }
  return true;
}

}  // namespace zoo::nmt

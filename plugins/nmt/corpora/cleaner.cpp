#include "plugins/nmt/corpora/cleaner.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "plugins/nmt/corpora/pair_file.h"
#include "plugins/nmt/corpora/rules.h"
#include "zoo/line_reader.h"
#include "zoo/log.h"
#include "zoo/parallel.h"
#include "zoo/pattern.h"
#include "zoo/records.h"

namespace zoo::nmt {
namespace {

std::unique_ptr<records::Sink> open_pair_table(const Destination& destination, records::Schema schema) {
  static const std::set<std::string> endings{".tsv", ".csv", ".jsonl", ".json", ".parquet"};
  const std::string ending = destination.name.empty() ? ".tsv" : fold(destination.extension);
  if (!endings.contains(ending)) {
    throw InputError(cat(quote(destination.name), " would be a table, so end it in one of ",
                         join({endings.begin(), endings.end()}),
                         ". For a text file of each side, give -o twice."));
  }
  return records::open_sink(destination.stream, ending, std::move(schema));
}

/// Writes a table, or a text file of each side.
class PairWriter {
 public:
  explicit PairWriter(const std::vector<Destination>& outputs) : _outputs(outputs) {
    const auto names_format = [](const Destination& output) {
      return format_named_by(output.name).has_value();
    };
    if (outputs.size() == 1) {
      _table = open_pair_table(outputs[0], {{"source"}, {"target"}});
    } else if (outputs.size() > 2 || std::ranges::any_of(outputs, names_format)) {
      throw InputError(
          "-o: give one table, as clean.tsv, or a text file for each side, as clean.en and clean.de.");
    }
  }

  void write(const LinePair& pair) {
    if (_table) {
      _table->add({pair.source, pair.target});
    } else {
      _outputs[0].stream << pair.source << '\n';
      _outputs[1].stream << pair.target << '\n';
    }
  }

  void finish() {
    if (_table) _table->finish();
  }

 private:
  const std::vector<Destination>& _outputs;
  std::unique_ptr<records::Sink> _table;
};

class Cleaning {
 public:
  explicit Cleaning(const Preparation& preparation)
      : _preparation(preparation),
        _corpus_settings(read_settings<CorpusSettings>(preparation.settings)),
        _rules(preparation.settings),
        _kept(preparation.outputs) {
    if (!preparation.rejected) return;
    _rejected =
        open_pair_table(*preparation.rejected,
                        {{"input"}, {"line", records::Type::Integer}, {"reason"}, {"source"}, {"target"}});
  }

  void survey() {
    if (const std::vector<Destination>& outputs = _preparation.outputs; outputs.size() == 2) {
      const auto language = [&](std::size_t side) {
        return quote(fold(outputs[side].extension.substr(outputs[side].extension.empty() ? 0 : 1)));
      };
      _directions.emplace(cat("from ", language(0), " to ", language(1)), "the endings of -o");
    }
    for (const InputFile& file : _preparation.excluded) exclude(file);
    for (const Corpus& corpus : _preparation.inputs) {
      const std::string sides = inspect(
          corpus,
          [&](const LinePair& /*pair*/, const CleaningRules::Traits& traits) { _rules.learn(traits); });
      if (sides.empty()) continue;
      inform("Read ", name_of(corpus), ' ', sides);
      require_one_direction(name_of(corpus), sides);
    }
    _rules.end_learning();
  }

  void write() {
    for (const Corpus& corpus : _preparation.inputs) {
      const PairAccounts accounts(corpus);
      inspect(corpus, [&](const LinePair& pair, const CleaningRules::Traits& traits) {
        const std::string_view flaw = _rules.flaw_of(traits);
        if (flaw.empty()) {
          accounts.use();
          _kept.write(pair);
          return;
        }
        accounts.leave_out(flaw);
        if (_rejected) _rejected->add({corpus.at("source").name, pair.line, flaw, pair.source, pair.target});
      });
    }
    _kept.finish();
    if (_rejected) _rejected->finish();
  }

 private:
  /// `sides` is as in "from 'en' to 'de'".
  void require_one_direction(const std::string& name, const std::string& sides) {
    static const Pattern languages("^from '(.+)' to '(.+)'$");
    const std::string reversed = languages.replace(fold(sides), "from '${2}' to '${1}'");
    if (reversed == fold(sides)) return;
    if (const auto other = _directions.find(reversed); other != _directions.end()) {
      throw InputError(cat(name, " goes ", sides, ", and ", other->second,
                           " the other way. Choose one, as by --data.pair ",
                           languages.replace(reversed, "${1},${2}"), '.'));
    }
    _directions.emplace(fold(sides), name);
  }

  void exclude(const InputFile& file) {
    if (format_named_by(file.name)) {
      PairFile(file, _corpus_settings,
               [&](std::int64_t /*line*/, std::string_view source, std::string_view target) {
                 _rules.exclude(source);
                 _rules.exclude(target);
               })
          .read();
      return;
    }
    LineReader lines(file);
    while (const std::optional<std::string_view> line = lines.next()) {
      _rules.exclude(*line);
      // It may hold both sides without saying so in its name.
      for (const std::string& cell : split(*line, '\t')) _rules.exclude(cell);
    }
  }

  std::string inspect(const Corpus& corpus,
                      const std::function<void(const LinePair&, const CleaningRules::Traits&)>& take) const {
    return read_pairs(corpus, _corpus_settings, [&](const std::vector<LinePair>& pairs) {
      std::vector<CleaningRules::Traits> traits(pairs.size());
      parallel_parts(pairs.size(), part_count(pairs.size(), 256),
                     [&](std::size_t, std::size_t begin, std::size_t end) {
                       for (std::size_t i = begin; i < end; ++i) traits[i] = _rules.traits_of(pairs[i]);
                     });
      for (std::size_t i = 0; i < pairs.size(); ++i) take(pairs[i], traits[i]);
    });
  }

  const Preparation& _preparation;
  CorpusSettings _corpus_settings;
  CleaningRules _rules;
  PairWriter _kept;
  std::map<std::string, std::string> _directions;  // What goes each way.
  std::unique_ptr<records::Sink> _rejected;
};

}  // namespace

std::vector<Setting> CorpusCleaner::preparation_settings() const {
  return declarations_of<CleaningSettings>();
}

std::function<void()> CorpusCleaner::survey(const Preparation& preparation) const {
  Problems problems;
  check_corpus_settings(preparation.settings, problems);
  for (const auto& [input, file] : preparation.inputs.at(0)) {
    if (input != "source" && input != "target") {
      problems.add(cat("--", input, ": has no effect in zoo prepare."));
    }
  }
  if (preparation.settings.has("data.references")) {
    problems.add("--data.references: has no effect in zoo prepare.");
  }
  problems.raise();
  const auto cleaning = std::make_shared<Cleaning>(preparation);
  cleaning->survey();
  return [cleaning] { cleaning->write(); };
}

}  // namespace zoo::nmt

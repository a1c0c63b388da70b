#include "plugins/qe/given_estimates.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

#include "plugins/qe/labels.h"
#include "zoo/aligned_lines.h"
#include "zoo/table_reader.h"

namespace zoo::qe {
namespace {

constexpr std::size_t values_at_once = std::size_t{1} << 16U;

struct GivenEstimate {
  std::optional<double> number;  // HTER, or else a score.
  std::string word_tags;
  std::string gap_tags;
};

class EstimateFile {
 public:
  /// `key` is that of the number in zoo's JSON.
  EstimateFile(const InputFile& file, std::string key)
      : _name(file.name),
        _key(std::move(key)),
        _format(format_of(file)),
        _lines(file),
        _as_tags{{"tags", file}},
        _tags(_as_tags) {}

  /// Nothing at the end.
  std::optional<GivenEstimate> next(const Segment& segment) {
    ++_segments;
    const std::optional<std::string_view> line = _lines.next();
    if (!line) {
      _is_short = _is_short || !segment.source.empty() || !segment.translation.empty();
      return std::nullopt;
    }
    if (_format == Format::Tags) {
      Segment tagged{.line = _lines.line_number(), .translation = segment.translation};
      _tags.label(tagged, {.tags = *line});
      return GivenEstimate{.word_tags = tagged.word_tags, .gap_tags = tagged.gap_tags};
    }
    if (trim(*line).empty()) return GivenEstimate();
    return _format == Format::Json ? from_json(*line, segment) : GivenEstimate{number_in(trim(*line))};
  }

  /// Throws an InputError unless the file had a line for each translation.
  void finish() {
    bool is_long = false;
    while (const std::optional<std::string_view> line = _lines.next()) {
      is_long = is_long || !trim(*line).empty();
      Account(_name, "lines").leave_out("blank, past the end of another file");
    }
    if (_is_short || is_long) {
      throw InputError(cat(_name, " has ", count_of(_lines.line_number(), "line"), " for ",
                           count_of(_segments, "translation"), ". It needs one for each."));
    }
    _tags.report();
  }

  std::string locate() const { return cat(_name, ':', _lines.line_number()); }
  bool is_zoos() const { return _format == Format::Json; }

 private:
  enum class Format : std::uint8_t { Hter, Tags, Json };

  /// A lone 0 or 1 may be either HTER or a tag, so a later line decides.
  static Format format_of(const InputFile& file) {
    for (LineReader lines(file); const std::optional<std::string_view> line = lines.next();) {
      const Words words = split_words(fold(*line));
      if (words.empty()) continue;
      if (words[0].starts_with('{')) return Format::Json;
      if (words[0] != "0" && words[0] != "1") {
        return words[0] == "ok" || words[0] == "bad" ? Format::Tags : Format::Hter;
      }
      if (words.size() > 1) return Format::Tags;
    }
    return Format::Hter;
  }

  /// It may lie outside 0 to 1, as a regression's estimates do.
  double number_in(std::string_view text) const {
    const NumericCell cell = read_number(text);
    if (cell.is_usable() && split_words(text).size() == 1) return cell.value;
    throw InputError(
        cat(locate(), ": expected one number, tags or zoo's JSON on each line; found ", quote(text), '.'));
  }

  GivenEstimate from_json(std::string_view line, const Segment& segment) const {
    const auto object = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!object.is_object() ||
        (object.contains(_key) && !object.at(_key).is_null() && !object.at(_key).is_number())) {
      throw InputError(cat(locate(), R"(: expected a JSON object with a number as ")", _key,
                           R"(", or with "words" or "gaps"; found )", quote(line), '.'));
    }
    if (object.contains("tokens")) {
      std::string text;
      for (const nlohmann::json& token : object.at("tokens")) {
        text += token.is_string() ? token.get<std::string>() + ' ' : "";
      }
      if (tidy_words(text) != segment.translation) {
        throw InputError(cat(locate(), ": judges ", quote(trim(text)), " where the input has ",
                             quote(join(segment.translation, " ")),
                             ". Put both in one order, and give the same text.form."));
      }
    }
    const std::size_t words = segment.translation.size();
    GivenEstimate estimate{.word_tags = tags_in(object, "words", words),
                           .gap_tags = tags_in(object, "gaps", words + 1)};
    if (object.contains(_key) && object.at(_key).is_number()) estimate.number = object.at(_key).get<double>();
    return estimate;
  }

  /// Empty if they are absent or null, as from a model that learnt none.
  std::string tags_in(const nlohmann::json& object, const char* key, std::size_t count) const {
    if (!object.contains(key) || std::ranges::all_of(object.at(key), &nlohmann::json::is_null)) return "";
    std::string tags;
    for (const nlohmann::json& tag : object.at(key)) {
      const std::string name = tag.is_string() ? fold(tag.get<std::string>()) : tag.dump();
      if (name != "ok" && name != "bad") {
        throw InputError(cat(locate(), ": ", key, ": expected OK or BAD; found ", quote(name), '.'));
      }
      tags += name == "bad" ? Segment::bad : Segment::ok;
    }
    if (tags.size() == count) return tags;
    throw InputError(
        cat(locate(), ": ", count_of(std::ssize(tags), "tag"), " for the ", key, "; expected ", count, '.'));
  }

  std::string _name;
  std::string _key;
  Format _format;
  LineReader _lines;
  Corpus _as_tags;
  LabelReader _tags;
  std::int64_t _segments = 0;
  bool _is_short = false;
};

/// The labels of one kind, beside their estimates.
template <typename Values>
struct LabelledEstimates {
  void add(const Values& labels, const Values& estimates, const EstimateFile& file) {
    if (labels.empty()) return;
    if (estimates.empty()) {
      if (first_lacking.empty()) first_lacking = file.locate();
      return;
    }
    wanted.insert(wanted.end(), labels.begin(), labels.end());
    found.insert(found.end(), estimates.begin(), estimates.end());
  }

  Values wanted;
  Values found;
  std::string first_lacking;  // Where the file first has nothing for a label.
};

/// What all lines have given, of HTER, words and gaps.
class PooledEstimates {
 public:
  /// Scores on the user's scale then take HTER's place.
  explicit PooledEstimates(bool has_scores) : _has_scores(has_scores) {}

  void add(const Segment& segment, const GivenEstimate& estimate, const EstimateFile& file) {
    using Numbers = std::vector<double>;
    const bool is_known = _has_scores ? segment.has_score() : segment.hter != Segment::unknown;
    _numbers.add(is_known ? Numbers{_has_scores ? segment.score : segment.hter} : Numbers(),
                 estimate.number ? Numbers{*estimate.number} : Numbers(), file);
    _words.add(segment.word_tags, estimate.word_tags, file);
    _gaps.add(segment.gap_tags, estimate.gap_tags, file);
    // A file of words' tags may have one for an empty translation.
    _has_gaps = _has_gaps ||
                (!segment.translation.empty() && !segment.gap_tags.empty() && !estimate.gap_tags.empty());
  }

  void describe(GivenPredictions& given) const {
    const auto require_all = [](const std::string& first_lacking, const char* what) {
      if (first_lacking.empty()) return;
      throw InputError(
          cat(first_lacking, ": has no ", what, ", as other lines do. Give them for every line."));
    };
    if (!_numbers.found.empty()) {
      require_all(_numbers.first_lacking, _has_scores ? "score" : "HTER");
      if (const double mean = std::reduce(_numbers.found.begin(), _numbers.found.end()) /
                              static_cast<double>(_numbers.found.size());
          mean > 2 && !_has_scores) {
        throw InputError(cat("--predictions: the estimates average ", mean,
                             ", and HTER goes from 0 to 1. If they are in per cent, divide them by 100."));
      }
      given.outputs = {"target", "prediction"};
      given.metrics = {"pearson", "spearman", "mae", "rmse"};
    }
    const auto add_tags = [&](const std::string& kind, const LabelledEstimates<std::string>& tags) {
      require_all(tags.first_lacking, cat(kind, " tags").c_str());
      given.outputs.insert(given.outputs.end(), {kind + "_label", kind + "_tag"});
      for (const char* metric : {"_f1_mult", "_f1_bad", "_f1_ok", "_mcc"}) {
        given.metrics.push_back(kind + metric);
      }
    };
    if (!_words.found.empty()) add_tags("word", _words);
    if (_has_gaps) add_tags("gap", _gaps);
  }

  void pass_on(const std::function<void(const Observations&)>& observe) const {
    const std::size_t most = std::max({_numbers.found.size(), _words.found.size(), _gaps.found.size()});
    for (std::size_t begin = 0; begin < most; begin += values_at_once) {
      Observations batch;
      const auto add = [&](const char* name, const auto& values, double zero) {
        std::vector<double> part;
        for (std::size_t i = begin; i < std::min(begin + values_at_once, values.size()); ++i) {
          part.push_back(values[i] - zero);
        }
        batch.add(name, std::move(part));
      };
      add("target", _numbers.wanted, 0);
      add("prediction", _numbers.found, 0);
      add("word_label", _words.wanted, Segment::ok);
      add("word_tag", _words.found, Segment::ok);
      add("gap_label", _gaps.wanted, Segment::ok);
      add("gap_tag", _gaps.found, Segment::ok);
      observe(batch);
    }
  }

 private:
  bool _has_scores;
  LabelledEstimates<std::vector<double>> _numbers;
  LabelledEstimates<std::string> _words;
  LabelledEstimates<std::string> _gaps;
  bool _has_gaps = false;
};

}  // namespace

GivenPredictions open_estimates(const Inputs& inputs, const InputFile& file, SegmentReader reader) {
  const bool has_scores = inputs.at(0).contains("score");
  EstimateFile estimates(file, has_scores ? "score" : "hter");
  if (estimates.is_zoos()) reader.usual_form = guess_form(inputs);
  PooledEstimates pooled(has_scores);
  std::size_t count = 0;
  for (Corpus corpus : inputs) {
    require_estimator_labels(corpus, /*is_scored=*/true);
    const RecordCache segments = reader.read(corpus);
    const LineAccounts unjudged(corpus);
    corpus["predictions"] = file;
    const LineAccounts judged(corpus);
    for (std::size_t i = 0; i < segments.size(); ++i, ++count) {
      const Segment segment = Segment::from_record(segments.read(i));
      const std::optional<GivenEstimate> estimate = estimates.next(segment);
      pooled.add(segment, estimate.value_or(GivenEstimate()), estimates);
      const LineAccounts& accounts = estimate ? judged : unjudged;
      segment.has_label() ? accounts.use() : accounts.leave_out("no label");
    }
  }
  estimates.finish();

  GivenPredictions given;
  pooled.describe(given);
  if (given.metrics.empty()) {
    throw InputError(cat(file.name,
                         " estimates nothing that has labels. HTER is scored against --hter, tags ",
                         "against --tags, and either against --post_edit."));
  }
  given.read = [pooled = std::move(pooled), count](const std::function<void(const Observations&)>& observe) {
    pooled.pass_on(observe);
    return count;
  };
  return given;
}

}  // namespace zoo::qe

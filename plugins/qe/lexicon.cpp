#include "plugins/qe/lexicon.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "plugins/qe/settings.h"
#include "zoo/log.h"
#include "zoo/memory.h"
#include "zoo/random.h"

namespace zoo::qe {
namespace {

constexpr const char* source_file = "source_words.txt";
constexpr const char* target_file = "target_words.txt";
constexpr const char* counts_file = "counts.bin";
constexpr const char* facts_file = "data.json";
constexpr const char* learnt_file = "expert_sources.bin";
constexpr double least_fair_share = 0.02;

/// By Welford's method.
struct Moments {
  void add(double value) {
    const double step = value - mean;
    mean += step / ++count;
    squares += step * (value - mean);
  }
  double deviation() const { return squares > 0 ? std::sqrt(squares / count) : 1; }

  double count = 0;
  double mean = 0;
  double squares = 0;
};

std::vector<std::uint32_t> learnt_sources(const Assets& assets) {
  std::string_view asset = assets.contains(learnt_file) ? std::string_view(assets.at(learnt_file)) : "";
  std::vector<std::uint32_t> hashes(asset.size() / sizeof(std::uint32_t));
  take_values(asset, hashes.data(), hashes.size());
  return hashes;
}

std::uint32_t source_hash(const Segment& segment) {
  return static_cast<std::uint32_t>(Random({1, group_of(segment)}).next());
}

double lot_of(const Segment& segment) {
  return Random({group_of(segment)}).uniform();
}

/// The highest lot that the host will hold out (see Dataset::group), or -1.
double last_held_out_lot(const Context& context, const Inputs& train, const SegmentReader& reader) {
  if (context.settings.has("data.valid.source")) return -1;
  std::vector<double> lots;
  for (const Corpus& corpus : train) {
    const RecordCache records = reader.read(corpus);
    for (std::size_t i = 0; i < records.size(); ++i) {
      lots.push_back(lot_of(Segment::from_record(records.read(i))));
    }
  }
  if (lots.empty()) return -1;
  const std::int64_t count =
      std::llround(static_cast<double>(lots.size()) * context.settings.real("data.holdout"));
  const auto last = lots.begin() + std::max<std::int64_t>(count, 1) - 1;
  std::ranges::nth_element(lots, last);
  return *last;
}

/// The share of the lines that the expert is kept from.
double share_to_withhold(const Settings& settings, const Inputs& train, const Assets* inherited) {
  if (inherited != nullptr) return nlohmann::json::parse(inherited->at(facts_file)).at("withheld_share");
  const auto model = read_settings<ModelSettings>(settings);
  if (!is_about_judged_lines(train.at(0)) || model.expert_use == ExpertUse::None) return 1;
  // It includes the lines that are held out, and some to train on.
  const double holdout =
      settings.has("data.valid.source") || model.is_expert() ? 0 : settings.real("data.holdout");
  const double asked = model.expert.withheld_share;
  return asked > holdout ? asked : std::lerp(holdout, 1.0, asked);
}

}  // namespace

Lexicon::Lexicon(const Assets& assets) : source(assets.at(source_file)), target(assets.at(target_file)) {
  if (assets.contains(counts_file)) counts.emplace(assets.at(counts_file));
  const nlohmann::json facts = nlohmann::json::parse(assets.at(facts_file));
  withheld_share = facts.at("withheld_share");
  fair_share = withheld_share * facts.value("share_new_to_expert", 1.0);
  last_uncounted_lot = facts.value("last_uncounted_lot", -1.0);
  learnt = learnt_sources(assets);
  has_hter = facts.at("lines_with_hter") > 0;
  has_word_tags = facts.at("lines_with_word_tags") > 0;
  has_gap_tags = facts.at("lines_with_gap_tags") > 0;
  mean_hter = facts.at("mean_hter");
  has_scores = facts.value("lines_with_score", 0) > 0;
  mean_score = facts.value("mean_score", 0.0);
  score_deviation = facts.value("score_deviation", 1.0);
  form = facts.value("is_raw", false) ? TextForm::Raw : TextForm::Tokenised;
}

bool has_lexicon(const Assets& assets) {
  return assets.contains(facts_file);
}

bool is_about_judged_lines(const Corpus& corpus) {
  return corpus.contains("translation") || !corpus.contains("target");
}

std::uint64_t group_of(const Segment& segment) {
  return stable_hash(join(segment.source, " "));
}

bool Lexicon::is_withheld(const Segment& segment) const {
  return lot_of(segment) < withheld_share;  // So those that are held out are among them.
}

bool Lexicon::is_counted(const Segment& segment) const {
  return lot_of(segment) > last_uncounted_lot;
}

bool Lexicon::is_new_to_expert(const Segment& segment) const {
  return is_withheld(segment) && !std::ranges::binary_search(learnt, source_hash(segment));
}

bool Lexicon::trusts_expert() const {
  return fair_share >= least_fair_share * withheld_share;
}

Assets prepare_lexicon(const Context& context, const Inputs& train, const Assets* inherited) {
  const auto model = read_settings<ModelSettings>(context.settings);
  const bool wants_counts = !model.is_expert() && model.uses_counts;
  const SegmentReader reader = segment_reader(context, guess_form(train));
  const bool is_raw = reader.form_of(train.at(0)) == TextForm::Raw;
  if (is_raw && !reader.asked_form) inform("The text is raw, so it is cut into words (text.form).");
  const double last_uncounted = wants_counts ? last_held_out_lot(context, train, reader) : -1;
  WordCounter source;
  WordCounter target;
  PhraseCounter phrases;
  std::uint64_t offered = 0;
  std::map<std::uint64_t, std::size_t> twins;
  Tally uncounted;
  std::array<std::int64_t, 4> labelled{};
  double hter = 0;
  Moments scores;
  std::vector<std::uint32_t> learnt =
      inherited != nullptr ? learnt_sources(*inherited) : std::vector<std::uint32_t>();
  std::int64_t lines = 0;
  std::int64_t known = 0;
  for (const Corpus& corpus : train) {
    const RecordCache records = reader.read(corpus);
    for (std::size_t i = 0; i < records.size(); ++i) {
      const Segment segment = Segment::from_record(records.read(i));
      ++lines;
      if (!model.is_expert()) {
        known += std::ranges::binary_search(learnt, source_hash(segment)) ? 1 : 0;
      } else if (!is_about_judged_lines(corpus)) {
        learnt.push_back(source_hash(segment));
      }
      source.add(segment.source);
      // Once each, or a rare word would count twice for being in the translation and its post-edit.
      Words words = segment.translation;
      for (const Words* other : {&segment.post_edit, &segment.target}) {
        const std::set<std::string> before(words.begin(), words.end());
        std::ranges::copy_if(*other, std::back_inserter(words),
                             [&](const std::string& word) { return !before.contains(word); });
      }
      target.add(words);
      if (wants_counts && phrases.is_full()) {
        uncounted.add([&] { return cat("at ", corpus.at("source").name, ':', segment.line); });
      }
      if (wants_counts && !phrases.is_full()) {
        if (++offered % 16 == 0) require_memory(0);
        if (lot_of(segment) > last_uncounted && ++twins[group_of(segment)] <= most_counted_twins) {
          phrases.add(segment);
        }
      }
      labelled[0] += segment.hter == Segment::unknown ? 0 : 1;
      labelled[1] += segment.word_tags.empty() ? 0 : 1;
      labelled[2] += segment.gap_tags.empty() ? 0 : 1;
      labelled[3] += segment.has_score() ? 1 : 0;
      if (segment.has_score()) scores.add(segment.score);
      hter += std::max(segment.hter, 0.0F);
    }
  }
  uncounted.report("model.counts", "trained on, but not counted, since the table is full", "line",
                   Severity::Info);

  Assets assets;
  const std::size_t size = model.vocabulary_size;
  assets[source_file] = inherited != nullptr ? inherited->at(source_file) : source.finish(size, "source");
  assets[target_file] = inherited != nullptr ? inherited->at(target_file) : target.finish(size, "target");
  if (wants_counts) assets[counts_file] = phrases.to_asset(offered);
  std::ranges::sort(learnt);
  if (!learnt.empty()) put_values(assets[learnt_file], learnt.data(), learnt.size());
  const double new_share =
      1 - (static_cast<double>(known) / static_cast<double>(std::max<std::int64_t>(lines, 1)));
  if (known > 0) {
    inform("The expert has learnt translations of ", with_commas(known), " of the ",
           count_of(lines, "source"), ", so its opinion of ",
           new_share < least_fair_share ? "a translation" : "those", " is not used.");
  }
  assets[facts_file] =
      nlohmann::json{{"withheld_share", share_to_withhold(context.settings, train, inherited)},
                     {"share_new_to_expert", new_share},
                     {"last_uncounted_lot", last_uncounted},
                     {"lines_with_hter", labelled[0]},
                     {"lines_with_word_tags", labelled[1]},
                     {"lines_with_gap_tags", labelled[2]},
                     {"lines_with_score", labelled[3]},
                     {"mean_score", scores.mean},
                     {"score_deviation", scores.deviation()},
                     {"is_raw", is_raw},
                     {"mean_hter", hter / static_cast<double>(std::max<std::int64_t>(labelled[0], 1))}}
          .dump(1) +
      '\n';
  if (!model.is_expert()) {
    if (labelled == decltype(labelled)()) throw InputError("no training line has a label.");
    inform("Lines with HTER: ", with_commas(labelled[0]), "; with word tags: ", with_commas(labelled[1]),
           "; with gap tags: ", with_commas(labelled[2]),
           labelled[3] > 0 ? "; with a score: " + with_commas(labelled[3]) : "");
  }
  return assets;
}

}  // namespace zoo::qe

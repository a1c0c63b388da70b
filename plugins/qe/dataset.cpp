#include "plugins/qe/dataset.h"

#include <cmath>
#include <set>
#include <utility>

#include "plugins/qe/batcher.h"
#include "plugins/qe/labels.h"
#include "zoo/aligned_lines.h"
#include "zoo/cached_dataset.h"
#include "zoo/log.h"
#include "zoo/random.h"

namespace zoo::qe {
namespace {

std::vector<RecordCache> read_corpora(const Inputs& inputs, const SegmentReader& reader) {
  std::vector<RecordCache> corpora;
  corpora.reserve(inputs.size());
  for (const Corpus& corpus : inputs) corpora.push_back(reader.read(corpus));
  return corpora;
}

/// A record's tag is its number of words to learn.
class Segments : public CachedDataset {
 public:
  Segments(std::vector<RecordCache> corpora, Inputs inputs)
      : CachedDataset(std::move(corpora)), _inputs(std::move(inputs)) {}

  double count(std::string_view unit, std::span<const ExampleId> examples) const override {
    return unit == "words" ? sum_of_tags(examples) : Dataset::count(unit, examples);
  }

  Segment segment(ExampleId example) const { return Segment::from_record(record(example)); }
  /// Not the translation's too: the translations of one source give each other away.
  std::uint64_t content(ExampleId example) const override { return group_of(segment(example)); }
  std::string locate(ExampleId example) const override {
    return cat(_inputs[corpus(example)].at("source").name, ':', segment(example).line);
  }

 private:
  Inputs _inputs;
};

class EstimatorData : public Segments {
 public:
  EstimatorData(const Inputs& inputs, const Lexicon& lexicon, Purpose purpose, const SegmentReader& reader,
                double spoil)
      : Segments(read_corpora(inputs, reader), inputs),
        _lexicon(lexicon),
        _is_training_data(purpose == Purpose::Training),
        _spoil(spoil) {
    _groups.reserve(size());
    const std::uint64_t counted =
        _is_training_data && lexicon.counts ? lexicon.counts->counted_segments() : 0;
    const std::vector<LineAccounts> accounts(inputs.begin(), inputs.end());
    for (ExampleId example = 0; example < size(); ++example) {
      const Segment own = segment(example);
      const std::uint64_t twins = _groups.emplace_back(group_of(own));
      if (example < counted && lexicon.is_counted(own) && _counted.count(twins) < most_counted_twins) {
        _counted.emplace(twins, example);
      }
      const LineAccounts& account = accounts[corpus(example)];
      own.has_label() ? account.use() : account.leave_out("no label");
    }
  }

  std::uint64_t group(ExampleId example) const override { return _groups[example]; }
  std::uint64_t content(ExampleId example) const override { return _groups[example]; }

  Batch batch(std::span<const ExampleId> examples,
              const std::optional<Augmentation>& augmentation) const override {
    Batcher batcher(_lexicon, _lexicon.count_features());
    NamedTexts texts;
    for (const ExampleId example : examples) {
      PhraseCounter left_out;
      Segment own = take(example, left_out);
      bool is_fair = !_is_training_data || _lexicon.is_new_to_expert(own);
      if (augmentation) {
        Random random({augmentation->seed, augmentation->epoch, example});
        const bool is_scored = own.hter != Segment::unknown || !own.word_tags.empty();
        if (is_scored && random.uniform() < _spoil) is_fair = spoil(own, random, left_out);
      } else {
        texts["source"].push_back(join(own.source, " "));
        texts["translation"].push_back(join(own.translation, " "));
      }
      batcher.add(own, {left_out, is_fair});
    }
    Batch batch = batcher.finish();
    batch.texts = std::move(texts);
    return batch;
  }

 private:
  Segment take(ExampleId example, PhraseCounter& left_out) const {
    Segment own = segment(example);
    const auto [first, last] = _counted.equal_range(_groups[example]);
    for (auto twin = first; twin != last; ++twin) {
      left_out.add(twin->second == example ? own : segment(twin->second));
    }
    return own;
  }

  /// Real translations are never so bad that they would teach this. Returns whether the expert is fair to the
  /// result.
  bool spoil(Segment& own, Random& random, PhraseCounter& left_out) const {
    const auto other = static_cast<ExampleId>(random.below(size()));
    const bool copies = random.below(3) == 0 || _groups[other] == group_of(own) ||
                        cost(other) > 4 * static_cast<double>(own.source.size() + 2);
    const Segment donor = copies ? Segment{.translation = own.source, .translation_line = own.source_line}
                                 : take(other, left_out);
    const Words& good = own.post_edit.empty() ? own.translation : own.post_edit;
    const std::set<std::string> right(good.begin(), good.end());
    const auto kept = std::ranges::count_if(donor.translation,
                                            [&](const std::string& word) { return right.contains(word); });
    // A name or a number may well be copied.
    if (2 * kept > std::ssize(donor.translation)) return _lexicon.is_new_to_expert(own);
    const bool has_tags = !own.word_tags.empty();
    own = {.source = own.source,
           .translation = donor.translation,
           .hter = 1,
           .source_line = own.source_line,
           .translation_line = donor.translation_line};
    for (std::size_t i = 0; has_tags && i < own.translation.size(); ++i) {
      own.word_tags += right.contains(own.translation[i]) ? Segment::ok : Segment::bad;
    }
    // As often as for the others, or fairness would give it away.
    return random.uniform() < _lexicon.fair_share;
  }

  const Lexicon& _lexicon;
  bool _is_training_data;
  double _spoil;
  std::vector<std::uint64_t> _groups;
  std::multimap<std::uint64_t, ExampleId> _counted;  // By group: those that are in the counts.
};

class ScoringData : public Segments {
 public:
  ScoringData(const Inputs& inputs, const SegmentReader& reader, ScoringOptions options)
      : Segments(read_corpora(inputs, reader), inputs), _options(std::move(options)) {
    const std::vector<LineAccounts> accounts(inputs.begin(), inputs.end());
    for (ExampleId example = 0; example < size(); ++example) {
      const Segment own = segment(example);
      if (_options.needs_cosines && std::abs(own.score) > 1) {
        throw InputError(cat(locate(example), " has the score ", own.score,
                             ", and a cosine goes from -1 to 1. qe.pretrained learns scores on any scale."));
      }
      const LineAccounts& account = accounts[corpus(example)];
      own.has_label() ? account.use() : account.leave_out("no label");
    }
  }

  std::uint64_t group(ExampleId example) const override { return content(example); }

  Batch batch(std::span<const ExampleId> examples,
              const std::optional<Augmentation>& augmentation) const override {
    std::vector<Segment> segments;
    segments.reserve(examples.size());
    for (const ExampleId example : examples) {
      Segment& own = segments.emplace_back(segment(example));
      if (!augmentation) continue;
      Random random({augmentation->seed, augmentation->epoch, example});
      if (random.uniform() >= _options.spoil) continue;
      const Segment other = segment(static_cast<ExampleId>(random.below(size())));
      if (other.source == own.source) continue;
      own.translation_line = other.translation_line;
      own.score = 0;
    }
    return _options.pack(segments);
  }

 private:
  ScoringOptions _options;
};

const Words& expert_text(const Segment& segment) {
  return segment.target.empty() ? segment.post_edit : segment.target;
}

class ExpertData : public Segments {
 public:
  ExpertData(std::vector<RecordCache> corpora, Inputs inputs, const Lexicon& lexicon)
      : Segments(std::move(corpora), std::move(inputs)), _lexicon(lexicon) {}

  Batch batch(std::span<const ExampleId> examples,
              const std::optional<Augmentation>& /*augmentation*/) const override {
    Batcher batcher(_lexicon, nullptr);

    for (const ExampleId example : examples) {
      const Segment pair = segment(example);
      for (const Window& window : windows_of(pair.source, pair.target)) batcher.add(window);
    }
    return batcher.finish();
  }

 private:
  const Lexicon& _lexicon;
};

/// Each source with the text that the expert learns as its target.
RecordCache select_pairs(const Corpus& corpus, const Lexicon& lexicon, bool withholds,
                         const SegmentReader& reader) {
  std::vector<std::string> key{cat("qe pairs 3 ", withholds ? lexicon.withheld_share : 0),
                               reader.form_of(corpus) == TextForm::Raw ? "raw" : "tokenised"};
  add_to_key(key, corpus);
  return {reader.cache_dir, key, [&](const RecordCache::Add& add) {
            const RecordCache all = reader.read(corpus);
            const LineAccounts accounts(corpus);
            Tally blank;
            for (std::size_t i = 0; i < all.size(); ++i) {
              const Segment segment = Segment::from_record(all.read(i));
              const Words& text = expert_text(segment);
              if (text.empty() || segment.source.empty()) {
                blank.add([&] { return cat("on line ", segment.line); });
                accounts.leave_out("a blank side");
              } else if (withholds && lexicon.is_withheld(segment)) {
                accounts.leave_out("withheld for the estimator");
              } else {
                accounts.use();
                add(Segment{.line = segment.line, .source = segment.source, .target = text}.to_record(),
                    {static_cast<float>(std::max(text.size(), segment.source.size()) + 2),
                     static_cast<std::uint32_t>(text.size())});
              }
            }
            blank.report(corpus.at("source").name, "left out for the expert, with a blank side", "pair");
          }};
}

}  // namespace

std::unique_ptr<Dataset> load_for_expert(const Inputs& inputs, const Lexicon& lexicon, Purpose purpose,
                                         const SegmentReader& reader) {
  std::vector<RecordCache> corpora;
  for (const Corpus& corpus : inputs) {
    if (!corpus.contains("target") && !corpus.contains("post_edit")) {
      throw InputError("an expert is scored on good translations. Give them with --target.");
    }
    const bool withholds =
        purpose == Purpose::Training && is_about_judged_lines(corpus) && lexicon.withheld_share < 1;
    if (withholds) {
      inform("The expert is kept from ", std::round(100 * lexicon.withheld_share),
             "% of the lines, for the estimator's sake (expert.withheld).");
    }
    corpora.push_back(select_pairs(corpus, lexicon, withholds, reader));
  }
  return std::make_unique<ExpertData>(std::move(corpora), inputs, lexicon);
}

std::unique_ptr<Dataset> load_for_estimator(const Inputs& inputs, const Lexicon& lexicon, Purpose purpose,
                                            const SegmentReader& reader, double spoil) {
  for (const Corpus& corpus : inputs) {
    require_estimator_labels(corpus, purpose == Purpose::Evaluation);
    if (purpose == Purpose::Training || corpus.contains("score") == lexicon.has_scores) continue;
    throw InputError(lexicon.has_scores
                         ? "this model learns scores on a scale of their own, so it needs the input 'score'."
                         : "this model has learnt no 'score'. Give hter, tags or post_edit in its place.");
  }
  return std::make_unique<EstimatorData>(inputs, lexicon, purpose, reader, spoil);
}

std::unique_ptr<Dataset> load_for_scoring(const Inputs& inputs, const SegmentReader& reader,
                                          ScoringOptions options) {
  for (const Corpus& corpus : inputs) {
    require_estimator_labels(corpus, /*is_scored=*/true);
    if (corpus.contains("tags")) {
      throw InputError("this model only scores whole sentences, so it takes no tags.");
    }
    if (corpus.contains("score") && (corpus.contains("hter") || corpus.contains("post_edit"))) {
      throw InputError("this model has one score. Compare it with score, or else with hter or post_edit.");
    }
  }
  return std::make_unique<ScoringData>(inputs, reader, std::move(options));
}

}  // namespace zoo::qe

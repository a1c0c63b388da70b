#include "models/search/beam_search.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <list>
#include <map>
#include <utility>

#include "models/search/guide.h"
#include "models/search/shortlist.h"

namespace zoo::search {
namespace {

constexpr float impossible = -std::numeric_limits<float>::infinity();
/// A required token is possible whatever the model thinks of it.
constexpr float least_owed = -100;
/// A guided beam has a place for each stage of progress, up to so many.
constexpr std::int64_t most_stages = 32;
/// In nats: how far behind the best of its stage a guided hypothesis may fall.
constexpr float most_behind = 2;

/// A token whose log-probability is needed although it may be on no shortlist.
struct Wish {
  std::int64_t row;
  Choice* choice;
};

/// The search for one input. Required phrases and a guide's goal are met by dynamic beam allocation (Post and
/// Vilar, 2018).
class Beam {
 public:
  Beam(std::int64_t number, const Input& input, const Options& options, const Guide* guide)
      : _number(number),
        _input(input),
        _options(options),
        _guide(guide),
        _opening(options.opening),
        _goal(guide != nullptr ? guide->goal() : 0),
        _width(std::max(options.beam_size, std::min(static_cast<std::int64_t>(_goal) + 1, most_stages))),
        _alive(1) {
    if (options.coverage_penalty != 0) _alive[0].coverage.resize(input.source_length);
    for (const std::vector<Token>& phrase : input.required) {
      for (std::size_t i = 0; i < phrase.size(); ++i) _constraints.push_back({phrase[i], i > 0});
    }
    if (guide != nullptr) std::ranges::copy(guide->opening(), std::back_inserter(_opening));
  }

  std::int64_t number() const { return _number; }
  bool has_ended() const { return _alive.empty(); }
  std::int64_t length() const { return std::ssize(_alive[0].tokens); }

  /// Call it after `add_rows`, and fill the wishes in before `advance`.
  void add_wishes(std::vector<Wish>& wishes) {
    if (!has_constraints() || length() < std::ssize(_opening)) return;
    for (std::int64_t row = _first_row; Prefix& prefix : _alive) {
      prefix.wishes.clear();
      if (prefix.met < _constraints.size()) prefix.wishes.push_back({_constraints[prefix.met].token, 0});
      if (prefix.progress < _goal) {
        for (const Token token : _guide->wishes(guided(prefix.tokens))) prefix.wishes.push_back({token, 0});
      }
      for (Choice& choice : prefix.wishes) wishes.push_back({row, &choice});
      ++row;
    }
  }

  /// Adds the rows that the next step must compute.
  void add_rows(std::vector<Row>& rows) {
    const std::int64_t old_first = std::exchange(_first_row, std::ssize(rows));
    for (const Prefix& prefix : _alive) {
      rows.push_back(prefix.tokens.empty() ? Row{_number, Row::none, _options.start}
                                           : Row{_number, old_first + prefix.parent, prefix.tokens.back()});
    }
  }

  /// `attention` is on the CPU.
  void advance(Shortlists& shortlists, const at::Tensor& attention) {
    const bool is_opening = length() < std::ssize(_opening);
    const bool is_at_limit = !is_opening && is_too_long(_alive[0].tokens, _constraints.size() + _goal);
    std::vector<Candidate> candidates;
    for (std::int64_t i = 0; i < std::ssize(_alive); ++i) {
      for (std::size_t position = 0; position < _alive[i].coverage.size(); ++position) {
        _alive[i].coverage[position] +=
            attention.const_data_ptr<float>()[((_first_row + i) * attention.size(1)) + position];
      }
      if (is_opening) {
        std::vector<Token> tokens = _alive[i].tokens;
        tokens.push_back(_opening[length()]);
        candidates.push_back({0, i, tokens.back(), 0, progress(tokens)});
        continue;
      }
      if (has_constraints()) {
        propose(i, shortlists[_first_row + i], candidates);
        continue;
      }
      for (const Choice& choice : shortlists[_first_row + i]) {
        keep_if_good({_alive[i].log_probability + restricted(_alive[i].tokens, choice), i, choice.token},
                     candidates);
      }
    }
    if (has_constraints()) allocate(candidates);
    if (_goal > 0) drop_hopeless(candidates);
    std::vector<Prefix> next = extend(candidates, is_at_limit);
    // Only a hypothesis that cannot go on ends without the end token.
    if (next.empty() && std::ssize(_finished) < _options.n_best) {
      for (const Prefix& prefix : _alive) {
        const auto is_same = [&](const Hypothesis& done) { return done.tokens == prefix.tokens; };
        if (std::ranges::none_of(_finished, is_same)) finish(prefix, prefix.log_probability, true);
      }
    }
    _alive = std::move(next);
    if (!_alive.empty() && is_settled()) _alive.clear();
  }

  std::vector<Hypothesis> take_results() {
    _finished.resize(std::min<std::size_t>(_finished.size(), _options.n_best));
    return std::move(_finished);
  }

 private:
  struct Prefix {
    std::vector<Token> tokens;
    float log_probability = 0;
    std::int64_t parent = 0;
    std::vector<float> coverage;
    std::size_t met = 0;         // How many of the constraints.
    std::size_t progress = 0;    // By the guide.
    std::vector<Choice> wishes;  // The next constraint, if there is one, and the guide's.
  };

  struct Candidate {
    float log_probability;
    std::int64_t parent;
    Token token;
    std::size_t met = 0;
    std::size_t progress = 0;

    std::size_t stage() const { return met + progress; }
  };

  struct Constraint {
    Token token;
    bool is_urgent;  // Nothing may come between it and the one before.
  };

  bool has_constraints() const { return !_constraints.empty() || _guide != nullptr; }

  /// What the guide is shown.
  std::span<const Token> guided(std::span<const Token> tokens) const {
    return tokens.subspan(std::min(tokens.size(), _options.opening.size()));
  }

  std::size_t progress(std::span<const Token> tokens) const {
    return _guide != nullptr ? _guide->progress(guided(tokens)) : 0;
  }

  bool is_too_long(const std::vector<Token>& tokens, std::size_t uncounted) const {
    return std::ssize(tokens) - static_cast<std::int64_t>(_opening.size() + uncounted) >= _input.max_length;
  }

  /// The continuations of one prefix that can still meet all constraints.
  void propose(std::int64_t parent, std::span<const Choice> choices,
               std::vector<Candidate>& candidates) const {
    const Prefix& prefix = _alive[parent];
    const bool owes = prefix.met < _constraints.size() || prefix.progress < _goal;
    // It has said all that it had to say, and others have found a place for more of what is wanted.
    if (_goal > 0 && owes && choices[0].token == _options.end &&
        (!_finished.empty() || prefix.met + prefix.progress < _alive[0].met + _alive[0].progress)) {
      return;
    }
    std::vector<Token> longer = prefix.tokens;
    longer.emplace_back();
    const auto is_allowed = [&](Token token) {
      longer.back() = token;
      return _guide == nullptr || _guide->allows(guided(longer));
    };
    const auto add = [&](Token token, float log_probability, std::size_t met) {
      longer.back() = token;
      candidates.push_back({prefix.log_probability + log_probability, parent, token, met, progress(longer)});
    };

    std::span<const Choice> wishes = prefix.wishes;
    if (prefix.met < _constraints.size()) {
      const auto [token, is_urgent] = _constraints[prefix.met];
      if (is_urgent || is_allowed(token)) add(token, wishes[0].log_probability, prefix.met + 1);
      if (is_urgent) return;
      wishes = wishes.subspan(1);
    }
    for (const Choice& wish : wishes) add(wish.token, wish.log_probability, prefix.met);

    if (owes && is_too_long(prefix.tokens, prefix.met + prefix.progress)) return;
    for (std::int64_t added = 0; const Choice& choice : choices) {
      const auto starts = [&](const std::vector<Token>& phrase) { return phrase[0] == choice.token; };
      if ((owes && choice.token == _options.end) || std::ranges::any_of(_input.required, starts) ||
          std::ranges::count(wishes, choice.token, &Choice::token) > 0) {
        continue;
      }
      const float log_probability = restricted(prefix.tokens, choice);
      if (!(log_probability > impossible) || !is_allowed(choice.token)) continue;
      add(choice.token, log_probability, prefix.met);
      if (++added > _width) return;
    }
  }

  /// Only candidates that have met as many constraints compete. The best of each such bank come first, then
  /// the second best, and so on; among equals, those that have met more.
  static void allocate(std::vector<Candidate>& candidates) {
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::log_probability);
    std::map<std::size_t, std::vector<Candidate>, std::greater<>> banks;
    for (const Candidate& candidate : candidates) banks[candidate.stage()].push_back(candidate);
    auto next = candidates.begin();
    for (std::size_t rank = 0; next != candidates.end(); ++rank) {
      for (const auto& [met, bank] : banks) {
        if (rank < bank.size()) *next++ = bank[rank];
      }
    }
  }

  /// Those far behind the best of their stage, and those less likely than one that has come further.
  void drop_hopeless(std::vector<Candidate>& candidates) const {
    const std::size_t last = _constraints.size() + _goal;
    std::vector<float> best(last + 1, impossible);  // By stage, as is the next.
    std::vector<float> least(last + 1);
    for (const Candidate& one : candidates) {
      best[one.stage()] = std::max(best[one.stage()], one.log_probability);
    }
    const bool has_enough = !may_rise() && std::ssize(_finished) >= _options.n_best;
    float ahead = has_enough ? static_cast<float>(_finished[_options.n_best - 1].score) : impossible;
    for (std::size_t stage = last + 1; stage-- > 0;) {
      least[stage] = stage == last && (_options.n_best > 1 || may_rise())
                         ? ahead
                         : std::max(ahead, best[stage] - most_behind);
      ahead = std::max(ahead, best[stage]);
    }
    std::erase_if(candidates, [&](const Candidate& one) { return one.log_probability < least[one.stage()]; });
  }

  /// Without a penalty, scores only fall.
  bool may_rise() const { return _options.length_penalty != 0 || _options.coverage_penalty != 0; }

  float restricted(const std::vector<Token>& tokens, const Choice& choice) const {
    if (std::ranges::count(_options.banned, choice.token) > 0) return impossible;
    for (const std::vector<Token>& phrase : _options.banned_phrases) {
      if (phrase.back() == choice.token && phrase.size() <= tokens.size() + 1 &&
          std::equal(phrase.rbegin() + 1, phrase.rend(), tokens.rbegin())) {
        return impossible;
      }
    }
    if (choice.token == _options.end && std::ssize(guided(tokens)) < _options.min_length) return impossible;
    if (const std::int64_t size = _options.no_repeat_ngram; size > 0 && std::ssize(tokens) >= size) {
      const auto tail = std::span(tokens).last(size - 1);
      for (std::int64_t last = size - 1; last < std::ssize(tokens); ++last) {
        if (tokens[last] == choice.token &&
            std::ranges::equal(std::span(tokens).subspan(last + 1 - size, size - 1), tail)) {
          return impossible;
        }
      }
    }
    const bool is_penalised =
        _options.repetition_penalty != 1 && std::ranges::count(tokens, choice.token) > 0;
    return is_penalised ? static_cast<float>(choice.log_probability * _options.repetition_penalty)
                        : choice.log_probability;
  }

  /// Keeps twice the beam, the best first, so that a full beam is left however many of them end.
  void keep_if_good(const Candidate& candidate, std::vector<Candidate>& best) const {
    if (!(candidate.log_probability > impossible)) return;
    best.insert(std::ranges::upper_bound(best, candidate.log_probability, std::greater(),
                                         &Candidate::log_probability),
                candidate);
    if (std::ssize(best) > 2 * _options.beam_size) best.pop_back();
  }

  std::vector<Prefix> extend(const std::vector<Candidate>& candidates, bool is_at_limit) {
    std::vector<Prefix> next;
    for (std::int64_t rank = 0; rank < std::ssize(candidates); ++rank) {
      const auto [log_probability, parent, token, met, progress] = candidates[rank];
      if (token == _options.end) {
        // At the limit, one that would rather go on is cut off.
        const bool is_cut =
            is_at_limit && std::ranges::find(candidates, parent, &Candidate::parent)->token != token;
        if (rank < _width) finish(_alive[parent], log_probability, is_cut);
      } else if (std::ssize(next) < _width && !is_at_limit) {
        Prefix& prefix =
            next.emplace_back(Prefix{.tokens = _alive[parent].tokens, .coverage = _alive[parent].coverage});
        prefix.tokens.push_back(token);
        prefix.log_probability = log_probability;
        prefix.parent = parent;
        prefix.met = met;
        prefix.progress = progress;
      }
    }
    return next;
  }

  double score(const Prefix& prefix, double log_probability, std::size_t length) const {
    const double offset = _options.length_offset;
    double covered = 0;
    for (const float attention : prefix.coverage) covered += std::log(std::clamp(attention, 1e-10F, 1.0F));
    return (log_probability /
            std::pow((offset + static_cast<double>(length)) / (offset + 1), _options.length_penalty)) +
           (_options.coverage_penalty * covered);
  }

  void finish(const Prefix& prefix, double log_probability, bool is_cut) {
    const double total = score(prefix, log_probability, prefix.tokens.size() + 1);
    _finished.insert(std::ranges::upper_bound(_finished, total, std::greater(), &Hypothesis::score),
                     {prefix.tokens, total, is_cut});
  }

  /// Enough have ended, and the likeliest prefix does not at present beat those that will be returned.
  bool is_settled() const {
    if (std::ssize(_finished) < std::max(may_rise() ? _options.beam_size : 1, _options.n_best)) return false;
    if (_options.stops_early) return true;
    const Prefix& best = *std::ranges::max_element(_alive, {}, &Prefix::log_probability);
    return score(best, best.log_probability, best.tokens.size()) <= _finished[_options.n_best - 1].score;
  }

  std::int64_t _number;
  const Input& _input;
  const Options& _options;
  const Guide* _guide;
  std::vector<Token> _opening;
  std::size_t _goal;
  std::int64_t _width;
  std::vector<Constraint> _constraints;
  std::vector<Prefix> _alive;         // The likeliest first, of those that have met the most.
  std::vector<Hypothesis> _finished;  // The best first.
  std::int64_t _first_row = 0;
};

/// Long enough to hold a row's best candidates, whichever of them the options rule out or move.
std::int64_t shortlist_length(const Options& options, std::int64_t steps_done) {
  if (options.repetition_penalty < 1) return INT64_MAX;
  const bool looks_back = options.repetition_penalty > 1 || options.no_repeat_ngram > 0;
  return (2 * options.beam_size) + std::ssize(options.banned) + std::ssize(options.banned_phrases) + 1 +
         (looks_back ? steps_done : 0);
}

/// A token is as far below its row's best in log-probability as in score, which spares a second softmax.
void fill_in(std::span<const Wish> wishes, const at::Tensor& scores, Shortlists& shortlists) {
  if (wishes.empty()) return;
  std::vector<std::int64_t> places;
  places.reserve(2 * wishes.size());
  for (const auto& [row, choice] : wishes) {
    places.push_back((row * scores.size(1)) + choice->token);
    places.push_back((row * scores.size(1)) + shortlists[row][0].token);
  }
  const at::Tensor found = scores.take(at::tensor(places).to(scores.device())).to(at::kCPU, at::kFloat);
  for (const float* pair = found.const_data_ptr<float>(); const auto& [row, choice] : wishes) {
    choice->log_probability = std::max(least_owed, shortlists[row][0].log_probability + (pair[0] - pair[1]));
    pair += 2;
  }
}

}  // namespace

void beam_search(StepModel& model, Backlog& backlog, std::int64_t capacity, const Options& options) {
  beam_search(model, backlog, capacity, options, {});
}

void beam_search(StepModel& model, Backlog& backlog, std::int64_t capacity, const Options& options,
                 Guides guides) {
  const std::int64_t total = std::ssize(backlog.inputs);
  std::list<Beam> beams;
  std::vector<Row> rows;
  while (!backlog.is_abandoned) {
    // An encoder does better on several inputs at once.
    if (const std::int64_t room = capacity - std::ssize(beams);
        4 * room >= capacity && backlog.taken < total) {
      const std::int64_t first = backlog.taken.fetch_add(room);
      const std::int64_t end = std::min(first + room, total);
      for (std::int64_t input = first; input < end; ++input) {
        beams.emplace_back(input, backlog.inputs[input], options, guides.empty() ? nullptr : guides[input]);
      }
      if (first < end) model.admit(first, end);
    }
    if (beams.empty()) return;

    rows.clear();
    for (Beam& beam : beams) beam.add_rows(rows);
    const Step step = model.step(rows, options.coverage_penalty != 0);
    Shortlists shortlists(step.scores, step.is_final, shortlist_length(options, beams.front().length()));
    const at::Tensor attention =
        options.coverage_penalty != 0 ? step.attention.to(at::kCPU, at::kFloat).contiguous() : at::Tensor();
    std::vector<Wish> wishes;
    for (Beam& beam : beams) beam.add_wishes(wishes);
    fill_in(wishes, step.scores, shortlists);
    for (Beam& beam : beams) {
      beam.advance(shortlists, attention);
      if (beam.has_ended()) backlog.results[beam.number()] = beam.take_results();
    }
    beams.remove_if([](const Beam& beam) { return beam.has_ended(); });
  }
}

std::vector<std::vector<Hypothesis>> beam_search(StepModel& model, std::span<const Input> inputs,
                                                 const Options& options) {
  Backlog backlog(inputs);
  beam_search(model, backlog, std::ssize(inputs), options);
  return std::move(backlog.results);
}

}  // namespace zoo::search

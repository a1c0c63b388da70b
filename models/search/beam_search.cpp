#include "models/search/beam_search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <list>
#include <map>
#include <utility>

#include "models/search/shortlist.h"

namespace zoo::search {
namespace {

constexpr float impossible = -std::numeric_limits<float>::infinity();
/// A required token is possible whatever the model thinks of it.
constexpr float least_owed = -100;

/// The search for one input. Required phrases are met by dynamic beam allocation (Post and Vilar, 2018).
class Beam {
 public:
  Beam(std::int64_t number, const Input& input, const Options& options)
      : _number(number), _input(input), _options(options), _alive(1) {
    if (options.coverage_penalty != 0) _alive[0].coverage.resize(input.source_length);
    for (const std::vector<Token>& phrase : input.required) {
      for (std::size_t i = 0; i < phrase.size(); ++i) _constraints.push_back({phrase[i], i > 0});
    }
  }

  std::int64_t number() const { return _number; }
  bool has_constraints() const { return !_constraints.empty(); }
  bool has_ended() const { return _alive.empty(); }
  std::int64_t length() const { return std::ssize(_alive[0].tokens); }

  /// Adds, for each of its rows, the token that it owes next.
  void add_owed(std::vector<Token>& owed) const {
    for (const Prefix& prefix : _alive) {
      owed.push_back(prefix.met < _constraints.size() ? _constraints[prefix.met].token : _options.end);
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

  /// `owed` has the log-probabilities of what `add_owed` gave. Both tensors are on the CPU.
  void advance(Shortlists& shortlists, const at::Tensor& owed, const at::Tensor& attention) {
    const bool is_opening = length() < std::ssize(_options.opening);
    const bool is_at_limit =
        !is_opening && own_length(_alive[0].tokens) - std::ssize(_constraints) >= _input.max_length;
    std::vector<Candidate> candidates;
    for (std::int64_t i = 0; i < std::ssize(_alive); ++i) {
      for (std::size_t position = 0; position < _alive[i].coverage.size(); ++position) {
        _alive[i].coverage[position] +=
            attention.const_data_ptr<float>()[((_first_row + i) * attention.size(1)) + position];
      }
      if (is_opening) {
        candidates.push_back({0, i, _options.opening[length()]});
        continue;
      }
      if (has_constraints()) {
        propose(i, shortlists[_first_row + i], owed.const_data_ptr<float>()[_first_row + i], candidates);
        continue;
      }
      for (const Choice& choice : shortlists[_first_row + i]) {
        keep_if_good({_alive[i].log_probability + restricted(_alive[i].tokens, choice), i, choice.token},
                     candidates);
      }
    }
    if (has_constraints()) allocate(candidates);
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
    std::size_t met = 0;  // How many of the constraints.
  };

  struct Candidate {
    float log_probability;
    std::int64_t parent;
    Token token;
    std::size_t met = 0;
  };

  struct Constraint {
    Token token;
    bool is_urgent;  // Nothing may come between it and the one before.
  };

  std::int64_t own_length(const std::vector<Token>& tokens) const {
    return std::ssize(tokens) - std::ssize(_options.opening);
  }

  /// The continuations of one prefix that can still meet all constraints.
  void propose(std::int64_t parent, std::span<const Choice> choices, float owed,
               std::vector<Candidate>& candidates) const {
    const Prefix& prefix = _alive[parent];
    const bool owes = prefix.met < _constraints.size();
    if (owes) {
      const auto [token, is_urgent] = _constraints[prefix.met];
      candidates.push_back(
          {prefix.log_probability + std::max(least_owed, owed), parent, token, prefix.met + 1});
      if (is_urgent || std::cmp_greater_equal(own_length(prefix.tokens) - prefix.met, _input.max_length)) {
        return;
      }
    }
    for (const Choice& choice : choices) {
      const auto starts = [&](const std::vector<Token>& phrase) { return phrase[0] == choice.token; };
      if ((owes && choice.token == _options.end) || std::ranges::any_of(_input.required, starts)) continue;
      const float total = prefix.log_probability + restricted(prefix.tokens, choice);
      if (total > impossible) candidates.push_back({total, parent, choice.token, prefix.met});
    }
  }

  /// Only candidates that have met as many constraints compete. The best of each such bank come first, then
  /// the second best, and so on; among equals, those that have met more.
  static void allocate(std::vector<Candidate>& candidates) {
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::log_probability);
    std::map<std::size_t, std::vector<Candidate>, std::greater<>> banks;
    for (const Candidate& candidate : candidates) banks[candidate.met].push_back(candidate);
    auto next = candidates.begin();
    for (std::size_t rank = 0; next != candidates.end(); ++rank) {
      for (const auto& [met, bank] : banks) {
        if (rank < bank.size()) *next++ = bank[rank];
      }
    }
  }

  float restricted(const std::vector<Token>& tokens, const Choice& choice) const {
    if (std::ranges::count(_options.banned, choice.token) > 0) return impossible;
    for (const std::vector<Token>& phrase : _options.banned_phrases) {
      if (phrase.back() == choice.token && phrase.size() <= tokens.size() + 1 &&
          std::equal(phrase.rbegin() + 1, phrase.rend(), tokens.rbegin())) {
        return impossible;
      }
    }
    if (choice.token == _options.end && own_length(tokens) < _options.min_length) return impossible;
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
      const auto [log_probability, parent, token, met] = candidates[rank];
      if (token == _options.end) {
        // At the limit, one that would rather go on is cut off.
        const bool is_cut =
            is_at_limit && std::ranges::find(candidates, parent, &Candidate::parent)->token != token;
        if (rank < _options.beam_size) finish(_alive[parent], log_probability, is_cut);
      } else if (std::ssize(next) < _options.beam_size && !is_at_limit) {
        Prefix& prefix = next.emplace_back(_alive[parent]);
        prefix.tokens.push_back(token);
        prefix.log_probability = log_probability;
        prefix.parent = parent;
        prefix.met = met;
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
    // Without a penalty scores only fall, so there is no need to wait for a full beam.
    const bool may_rise = _options.length_penalty != 0 || _options.coverage_penalty != 0;
    if (std::ssize(_finished) < std::max(may_rise ? _options.beam_size : 1, _options.n_best)) return false;
    if (_options.stops_early) return true;
    const Prefix& best = _alive.front();
    return score(best, best.log_probability, best.tokens.size()) <= _finished[_options.n_best - 1].score;
  }

  std::int64_t _number;
  const Input& _input;
  const Options& _options;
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

at::Tensor owed_log_probabilities(const std::list<Beam>& beams, const Step& step) {
  std::vector<Token> owed;
  for (const Beam& beam : beams) beam.add_owed(owed);
  const at::Tensor scores = step.is_final ? step.scores : step.scores.log_softmax(1, at::kFloat);
  return scores.gather(1, at::tensor(owed).to(scores.device()).unsqueeze(1)).to(at::kCPU, at::kFloat);
}

}  // namespace

void beam_search(StepModel& model, Backlog& backlog, std::int64_t capacity, const Options& options) {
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
        beams.emplace_back(input, backlog.inputs[input], options);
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
    const at::Tensor owed = std::ranges::any_of(beams, &Beam::has_constraints)
                                ? owed_log_probabilities(beams, step)
                                : at::Tensor();
    for (Beam& beam : beams) {
      beam.advance(shortlists, owed, attention);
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

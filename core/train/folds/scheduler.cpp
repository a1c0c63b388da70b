#include "core/train/folds/scheduler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/budget.h"
#include "core/base/console.h"
#include "core/model/members.h"
#include "core/runtime/runtime.h"
#include "core/train/folds/time_plan.h"
#include "zoo/device.h"
#include "zoo/log.h"
#include "zoo/parallel.h"
#include "zoo/random.h"

namespace zoo {
namespace {

/// So many score a model well enough.
constexpr std::size_t ample_held_out = 10'000;
/// What a fit needs beside what grows with its examples.
constexpr std::size_t worker_bytes = std::size_t{100} << 20U;
constexpr double least_share_of_examples = 0.002;
constexpr const char* no_time = "left out: it would not fit in trainer.max_time";

std::vector<ExampleId> some_of(std::vector<ExampleId> examples, double count) {
  if (count >= static_cast<double>(examples.size())) return examples;
  return draw_examples(examples, static_cast<std::size_t>(std::max(count, 2.0)));
}

/// A family that keeps several models has small ones.
std::size_t worker_count(const Model& model, const Contest& contest) {
  if (!model.recipe().family->spec.blends || !compute_device().is_cpu()) return 1;
  return std::min(contest.entrants.size() * contest.folds.size(), spare_memory() / worker_bytes);
}

bool is_runs_own(const Entrant& entrant) {
  return entrant.candidate.values.empty();
}

}  // namespace

std::vector<ExampleId> scored_examples(const Folds& folds, const Contest& contest, std::size_t fold) {
  return some_of(folds.held_out(fold),
                 contest.most_held_out == 0 ? INFINITY : static_cast<double>(contest.most_held_out));
}

Contest plan_contest(const Model& model, const Subset& data, const Folds& folds, double seconds) {
  const FamilyEntry& family = *model.recipe().family;
  Contest contest;
  for (Candidate& one :
       family.family->portfolio(model.recipe().context(), model.assets(), data.examples.size())) {
    one.values = pin_defaults(family.spec, std::move(one.values));
    contest.entrants.push_back({std::move(one)});
  }
  contest.folds.resize(folds.count());
  std::iota(contest.folds.begin(), contest.folds.end(), 0);
  if (contest.entrants.empty()) {
    contest.entrants.push_back({{.name = model.recipe().name}});
    return contest;
  }

  double usual = 0;  // Of the three that matter most.
  for (const Entrant& one :
       std::span(contest.entrants).first(std::min<std::size_t>(contest.entrants.size(), 3))) {
    usual += one.candidate.seconds * one.candidate.passes * static_cast<double>(folds.count() - 1);
  }
  if (folds.held_out(0).size() >= 2 * ample_held_out &&
      usual > seconds * static_cast<double>(thread_count())) {
    contest.folds = {folds.count() - 1};
    contest.most_held_out = ample_held_out;
  }
  return contest;
}

Scheduler::Scheduler(Terms terms, Contest& contest)
    : _terms(std::move(terms)), _contest(contest), _crew(worker_count(_terms.model, contest)) {}

std::vector<std::size_t> Scheduler::folds_lacked(const Entrant& entrant) const {
  std::vector<std::size_t> folds = _contest.folds;
  std::erase_if(folds, [&](std::size_t fold) { return entrant.fits.contains(fold); });
  return folds;
}

double Scheduler::usual_seconds(const Entrant& entrant) const {
  const auto count = static_cast<double>(_terms.folds.count());
  const double speed = std::sqrt(static_cast<double>(_crew.threads_each()));
  return entrant.candidate.seconds * entrant.candidate.passes * entrant.share * (count - 1) / count / speed *
         static_cast<double>(folds_lacked(entrant).size());
}

void Scheduler::limit_examples(Entrant& entrant, double available) const {
  entrant.share = 1;
  entrant.note.clear();
  const double bytes = entrant.candidate.bytes_per_example * static_cast<double>(_terms.data.examples.size());
  const double spare = static_cast<double>(spare_memory()) / static_cast<double>(_crew.size());
  const double room = std::max(0.8 * (spare - (worker_bytes / 2.0)), spare / 4);
  const double by_memory = bytes > 0 ? room / bytes : 1;
  // Something must be trained, however short the time.
  const double by_time = _has_admitted ? 1 : 0.99 * available / (least_useful_share * usual_seconds(entrant));
  const bool has_many = _terms.data.examples.size() > ample_held_out;
  const double share = std::min(by_memory, has_many ? by_time : 1);
  if (share >= 1) return;
  entrant.share = std::max(share, least_share_of_examples);
  entrant.note = cat("trained on ", std::round(1000 * entrant.share) / 10, "% of the examples, to fit ",
                     share == by_memory ? "--memory" : "trainer.max_time");
}

void Scheduler::admit(std::size_t index) {
  Entrant& entrant = _contest.entrants[index];
  const std::vector<std::size_t> lacked = folds_lacked(entrant);
  if (lacked.empty()) return;
  const auto workers = static_cast<double>(_crew.size());
  const auto folds = static_cast<double>(_contest.folds.size());
  const auto fits = static_cast<double>(lacked.size());
  // A model on all examples takes a quarter longer, and may be alone on the machine.
  const double for_folds = _terms.refits ? folds / (folds + (1.25 * std::min(workers, 2.0))) : 1;
  const double left = _terms.seconds_left() * for_folds;
  const double available = (left * workers) - _crew.seconds_owed();
  if (entrant.fits.empty() && !is_runs_own(entrant)) limit_examples(entrant, available);

  std::vector<double> usual;
  for (const Entrant& waiting : std::span(_contest.entrants).subspan(index)) {
    usual.push_back(usual_seconds(waiting));
  }
  std::optional<double> seconds = is_runs_own(entrant) ? available : share_of_time(usual, available);
  if (!seconds && _has_admitted) {
    entrant.note = no_time;
    return;
  }
  _has_admitted = true;
  const double each = std::min(seconds.value_or(available) / fits, left / std::ceil(fits / workers));
  for (const std::size_t fold : lacked) {
    _orders.push_back({index, fold, each, std::min(each, usual[0] / fits)});
  }
}

FitPlan Scheduler::plan_of(const Order& order) const {
  const Entrant& entrant = _contest.entrants[order.entrant];
  const bool is_refit = order.fold == Entrant::all_examples;
  std::vector<ExampleId> examples = is_refit ? _terms.data.examples : _terms.folds.training(order.fold);
  const double count = entrant.share * static_cast<double>(examples.size());
  FitPlan plan{
      .name = entrant.candidate.name + (is_refit ? " on all examples" : cat(", fold ", order.fold + 1)),
      .recipe = member_recipe(_terms.model.recipe(), entrant.candidate.values),
      .assets = _terms.model.assets(),
      .parent = _terms.parent,
      .train = {_terms.data.dataset, some_of(std::move(examples), count)},
      .keeps_weights = is_refit || !_terms.refits};
  // The rest of its time goes to predicting what it was not trained on.
  if (std::isfinite(order.seconds)) plan.seconds = 0.95 * std::min(order.seconds, _terms.seconds_left());

  const std::int64_t seed = plan.recipe.settings.integer("seed");
  SettingValues own{
      {"seed", std::to_string(
                   Random({static_cast<std::uint64_t>(seed), order.entrant, order.fold}).below(INT32_MAX))}};
  if (is_refit) {
    double epochs = 0;
    for (const auto& [fold, earlier] : entrant.fits) epochs += earlier.best_epochs;
    epochs /= static_cast<double>(entrant.fits.size());
    own.insert({{"trainer.max_epochs", std::to_string(std::max(std::llround(epochs), 1LL))},
                {"trainer.patience", "none"},
                {"trainer.valid_every", std::to_string(INT32_MAX)}});
  } else {
    plan.held_out = {_terms.data.dataset, scored_examples(_terms.folds, _contest, order.fold)};
  }
  plan.recipe.settings = with_values(plan.recipe.settings, own);
  return plan;
}

void Scheduler::enter(Crew::Outcome outcome) {
  Entrant& entrant = _contest.entrants[outcome.entrant];
  ++_ended;
  if (outcome.fit) {
    if (outcome.fit->ran_out_of_time && entrant.note.empty() && !is_runs_own(entrant)) {
      entrant.note = "cut short by trainer.max_time";
    }
    entrant.fits[outcome.fold] = *std::move(outcome.fit);
    _terms.on_fit(entrant);
  }
  if (!outcome.failure) return;
  if (!_first_failure) _first_failure = outcome.failure;
  std::erase_if(_orders, [&](const Order& order) { return order.entrant == outcome.entrant; });
  try {
    std::rethrow_exception(outcome.failure);
  } catch (const std::exception& error) {
    if (is_runs_own(entrant) || outcome.fold == Entrant::all_examples) throw;
    entrant.note = "left out: " + message_of(error);
    log_to_file(Severity::Info, cat(entrant.candidate.name, " is ", entrant.note));
  }
}

bool Scheduler::is_too_late_for(const Order& order) {
  // The first candidate is finished in any case, or there would be no model.
  if (_terms.seconds_left() > 0 || order.fold == Entrant::all_examples || !has_result()) return false;
  _contest.entrants[order.entrant].note = no_time;
  return true;
}

bool Scheduler::has_result() const {
  return std::ranges::any_of(_contest.entrants,
                             [&](const Entrant& one) { return _contest.is_complete(one); });
}

void Scheduler::work(const std::function<bool()>& next) {
  const double time_at_start = _terms.seconds_left();
  const auto all = static_cast<double>(_contest.entrants.size() * _contest.folds.size());
  ProgressDisplay display;
  while (true) {
    while (_crew.has_room() && !_terms.is_stopped() && (!_orders.empty() || next())) {
      if (_orders.empty()) continue;
      const Order order = _orders.front();
      _orders.pop_front();
      if (is_too_late_for(order)) continue;
      _crew.start(order.entrant, order.fold, plan_of(order), order.expected_seconds);
    }
    if (_crew.is_idle()) return;
    std::optional<Crew::Outcome> outcome = _crew.collect();
    const std::int64_t examples = outcome && outcome->fit ? outcome->fit->examples_seen : 0;
    if (outcome) enter(*std::move(outcome));
    if (_ended == 0 || !display.add(examples)) continue;
    const double by_time = std::isfinite(time_at_start) ? 1 - (_terms.seconds_left() / time_at_start) : 0;
    display.show(count_of(static_cast<std::int64_t>(_ended), "model") + " trained",
                 std::clamp(std::max(static_cast<double>(_ended) / all, by_time), 0.0, 1.0));
  }
}

void Scheduler::train_folds() {
  _has_admitted = has_result();
  work([&, index = std::size_t{0}]() mutable {
    if (index == _contest.entrants.size()) return false;
    admit(index++);
    return true;
  });
  if (!has_result() && _first_failure && !_terms.is_stopped()) std::rethrow_exception(_first_failure);
}

void Scheduler::refit(const std::vector<std::size_t>& entrants) {
  const double waves = std::ceil(static_cast<double>(entrants.size()) / static_cast<double>(_crew.size()));
  for (const std::size_t index : entrants) {
    if (_contest.entrants[index].fits.contains(Entrant::all_examples)) continue;
    _orders.push_back({index, Entrant::all_examples, _terms.seconds_left() / waves, 0});
  }
  work([] { return false; });
}

}  // namespace zoo

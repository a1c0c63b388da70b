#include "core/train/folds/crew.h"

#include <ATen/Context.h>

#include <algorithm>

#include "core/runtime/runtime.h"
#include "zoo/log.h"
#include "zoo/parallel.h"

namespace zoo {

Crew::Crew(std::size_t workers)
    : _size(std::clamp<std::size_t>(workers, 1, thread_count())), _threads_each(thread_count() / _size) {}

Crew::~Crew() {
  for (Job& job : _jobs) job.session.cancel();
}

double Crew::seconds_owed() const {
  double seconds = 0;
  for (const Job& job : _jobs) seconds += std::max(job.expected_seconds - job.session.clock.seconds(), 0.0);
  return seconds;
}

void Crew::start(std::size_t entrant, std::size_t fold, FitPlan plan, double expected_seconds) {
  Job& job = _jobs.emplace_back();
  job.outcome = {entrant, fold};
  job.name = plan.name;
  job.expected_seconds = expected_seconds;
  job.session.placement = _caller.placement;
  job.session.encoding = _caller.encoding;
  job.session.cache_dir = _caller.cache_dir;
  job.session.listener = [this, &job](const Event& event) {
    const Session::Scope scope(_caller);
    if (event.kind == Event::Kind::Warning) warn(event.text);
    // A long fit shows that it is getting on.
    if (event.kind != Event::Kind::Validation || job.since_shown.seconds() < 10) return;
    inform(job.name, ", step ", with_commas(event.step), ": ", event.text);
    job.since_shown.restart();
  };
  job.thread = std::jthread([this, &job, plan = std::move(plan)] { work(job, plan); });
}

void Crew::work(Job& job, const FitPlan& plan) {
  try {
    const Session::Scope scope(job.session);
    prepare_thread();
    limit_own_threads(static_cast<int>(_threads_each));
    // The optimiser's averages for unused weights fade into them, and each then costs a hundred cycles.
    at::Context::setFlushDenormal(true);
    job.outcome.fit = fit(plan);
  } catch (...) {
    if (!job.session.is_cancelled()) job.outcome.failure = std::current_exception();
  }
  const std::scoped_lock lock(_mutex);
  job.has_ended = true;
  _job_ended.notify_one();
}

std::optional<Crew::Outcome> Crew::collect() {
  if (_caller.is_cancelled()) {
    for (Job& job : _jobs) job.session.cancel();
  }
  auto ended = _jobs.end();
  {
    std::unique_lock lock(_mutex);
    _job_ended.wait_for(lock, std::chrono::milliseconds(50), [&] {
      return (ended = std::ranges::find_if(_jobs, &Job::has_ended)) != _jobs.end();
    });
  }
  if (ended == _jobs.end()) return std::nullopt;
  Outcome outcome = std::move(ended->outcome);
  _jobs.erase(ended);
  return outcome;
}

}  // namespace zoo

#include "tools/serve/batcher.h"

#include <ATen/Parallel.h>

#include <limits>
#include <sstream>

#include "core/base/clock.h"
#include "core/base/console.h"
#include "core/predict/window.h"
#include "core/runtime/runtime.h"
#include "tools/api/uploads.h"
#include "zoo/log.h"
#include "zoo/turns.h"

namespace zoo::serve {
namespace {

constexpr std::size_t batches_per_round = 4;
constexpr std::size_t max_own_predictors = 8;
constexpr std::size_t max_kept_inferences = 16;
constexpr unsigned client_has_left = 499;  // As in nginx.
constexpr std::streamoff max_answer_bytes = std::streamoff{128} << 20U;

// Clients that have just been answered tend to come straight back, and a full batch is much cheaper than two
// halves. So a round waits for them, for this share of the time that the last one took.
constexpr double patience_share = 0.1;
constexpr double max_patience = 0.1;

// A round pauses for requests that bring this many times less work than its largest. They may in turn pause
// for smaller ones, so none waits long for its own size.
constexpr double size_ratio = 8;
// A request is read at least this far, to learn its size.
constexpr std::size_t least_look_ahead = 16;
// After a pause, a round goes on for as long as that took, up to these seconds, so it always gets ahead.
constexpr double max_undisturbed = 0.25;

// A request's own settings, such as a wide beam, may make any work of few items. After these seconds, its
// round pauses for requests of any known size.
constexpr double trusted_seconds = 1;

/// Ends a round that nobody waits for. It is no std::exception, so that no predictor takes it for a failure.
struct Abandoned {};

Response response_to(const std::exception& error) {
  if (dynamic_cast<const InputError*>(&error) != nullptr) return error_response(400, error.what());
  return error_response(dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? 503 : 500,
                        message_of(error));
}

}  // namespace

struct Batcher::Job {
  Reply reply;
  std::shared_ptr<const std::atomic<bool>> is_abandoned;
  std::vector<std::string> warnings;
  std::optional<Response> answer;
  Query query;
  std::unique_ptr<api::Uploads> uploads;
  std::shared_ptr<const Inference> inference;
  std::size_t batch_size = 0;
  std::ostringstream written;
  std::streamoff streamed = 0;               // Bytes of it that have been sent.
  std::unique_ptr<records::Sink> collected;  // In its place, for Query::answer.
  std::unique_ptr<ResultWriter> writer;
  std::unique_ptr<ItemReader> reader;
  bool shows_partial = false;
  bool has_own_settings = false;
  std::deque<Item> items;  // Read, and not yet predicted.
  bool is_read = false;
  std::size_t share = 0;  // How many of the items are in the present round.
  bool is_in_round = false;
  bool must_not_nest = false;  // It failed beside a paused round, which may have had the memory.

  /// Its writer gives server-sent events, which are sent after each item. So it takes its turns as a row of
  /// requests of one item would.
  bool is_stream() const { return !query.respond && !query.answer; }

  /// A failure becomes this request's answer, and touches no other.
  template <typename Step>
  void attempt(const Step& step) {
    const LogCapture capture(warnings);
    try {
      if (!answer && *is_abandoned) answer = error_response(client_has_left, "the client has left.");
      if (!answer) step();
    } catch (const std::exception& error) {
      answer = response_to(error);
    }
  }

  /// Until it holds `count` items, or two and `bytes`.
  void read_ahead(std::size_t count, std::size_t bytes) {
    if (is_stream()) count = 1;
    std::size_t held = 0;
    for (const Item& item : items) held += item.bytes;
    while (!answer && !is_read && items.size() < count && (items.size() < 2 || held <= bytes)) {
      attempt([&] {
        std::optional<Item> item = reader->next();
        is_read = !item;
        if (item) held += items.emplace_back(*std::move(item)).bytes;
      });
      if (is_in_round) give_way();
    }
  }

  /// What is left to do, in Item::cost. It is endless until the input's end is in sight.
  double work() const {
    if (is_stream()) return items.front().cost;
    double sum = is_read ? 0 : std::numeric_limits<double>::infinity();
    for (const Item& item : items) sum += item.cost;
    return sum;
  }

  void write(std::span<const std::any> results) {
    for (const std::any& result : results) writer->write(result);
    items.erase(items.begin(), items.begin() + std::ssize(results));
    if (streamed + written.tellp() > max_answer_bytes) {
      throw InputError("the answer would be over 128 MB. Ask for less at a time.");
    }
    if (!is_stream() || written.view().empty()) return;
    streamed += written.tellp();
    reply.send_events(std::exchange(written, {}).str());
  }

  Response conclude() {
    try {
      writer->finish();
    } catch (const PartialResult& error) {
      Response response = error_response(422, error.what());
      if (!shows_partial) return response;
      Json body = Json::parse(response.body);
      body.update(Json::parse(respond().body));
      response.body = to_text(body);
      return response;
    }
    return respond();
  }

  Response respond() {
    if (is_stream()) return {std::move(written).str(), event_stream_type};
    return collected ? query.answer(collected->batch) : query.respond(std::move(written).str());
  }
};

Batcher::Batcher(const Model& model, std::size_t sharers)
    : _model(model),
      _mixes_readers(model.task().predictor()->mixes_readers()),
      _batch_size(batch_size_of(model.recipe())),
      _window_bytes(spare_memory() / (8 * sharers)) {}

Batcher::~Batcher() = default;

void Batcher::submit(Order order) {
  ++_unanswered;
  {
    const std::scoped_lock lock(_mutex);
    _orders.push_back(std::move(order));
  }
  _has_orders.notify_one();
}

std::size_t Batcher::most_jobs() const {
  return _mixes_readers ? _batch_size * batches_per_round : max_own_predictors;
}

void Batcher::wait_for_orders() {
  std::unique_lock lock(_mutex);
  _has_orders.wait_for(lock, std::chrono::duration<double>(_patience),
                       [&] { return _orders.size() >= std::min({_expected, _batch_size, most_jobs()}); });
  _has_orders.wait_for(lock, std::chrono::milliseconds(50), [&] { return !_orders.empty(); });
}

void Batcher::take_orders() {
  std::vector<Order> taken;
  {
    const std::scoped_lock lock(_mutex);
    for (; !_orders.empty() && _jobs.size() + taken.size() < most_jobs(); _orders.pop_front()) {
      taken.push_back(std::move(_orders.front()));
    }
  }
  for (Order& order : taken) {
    Job& job = _jobs.emplace_back(Job{std::move(order.reply), order.is_abandoned});
    job.shows_partial = order.shows_partial;
    job.attempt([&] { open(job, order); });
    order = {};  // Frees the body.
  }
}

std::shared_ptr<const Inference> Batcher::inference_for(const Fields& settings,
                                                        const std::string& extension) {
  // The host's formats are all made of the same records.
  const bool is_own = std::ranges::count(_model.recipe().family->spec.formats, extension) > 0;
  const std::pair key(settings, is_own ? extension : "");
  if (const auto kept = _inferences.find(key); kept != _inferences.end()) return kept->second;
  auto made = std::make_shared<const Inference>(_model, settings, OutputName{"", key.second});
  if (_inferences.size() == max_kept_inferences) _inferences.clear();
  if (_mixes_readers) _inferences[key] = made;
  return made;
}

void Batcher::open(Job& job, const Order& order) {
  job.query = order.read(job.warnings);
  Query& query = job.query;
  job.uploads = std::make_unique<api::Uploads>(_model);
  for (const auto& [name, content] : std::exchange(query.inputs, {})) job.uploads->add(name, content, name);
  for (const auto& [name, table] : query.tables) job.uploads->add(name, table);
  const Fields settings = take_settings(query.options);
  job.has_own_settings = !settings.empty();
  job.inference = inference_for(settings, query.extension);
  if (query.answer) job.collected = std::make_unique<records::Sink>(job.inference->schemas().results);
  if (job.uploads->corpus().empty()) {
    job.answer = job.respond();
    return;
  }

  Predictor& predictor = job.inference->predictor();
  job.batch_size = predictor.plan_batches(_batch_size);
  job.writer = job.collected ? predictor.recorder(*job.collected)
                             : job.inference->writer(job.written, query.extension);
  job.reader = predictor.open_with(job.uploads->corpus(), query.options);
}

Batcher::Jobs Batcher::choose_round(std::optional<double> limit) {
  Jobs jobs;
  double largest = 0;
  for (Job& job : _jobs) {
    if (job.is_in_round) continue;
    job.read_ahead(std::max(std::min(job.batch_size, _batch_size), least_look_ahead) + 1,
                   _window_bytes / _jobs.size());
    if (job.answer || job.items.empty() || (limit && (job.must_not_nest || job.work() >= *limit))) continue;
    jobs.push_back(&job);
    largest = std::max(largest, job.work());
  }
  // The others go first all the same, at this round's first pause.
  std::erase_if(jobs, [&](const Job* job) { return job->work() < largest / size_ratio; });
  if (jobs.empty()) return jobs;
  const Inference* const first = jobs[0]->inference.get();
  if (std::erase_if(jobs, [&](const Job* job) { return job->inference.get() != first; }) == 0) return jobs;
  // Those with other settings get the next round.
  for (Job* chosen : jobs) {
    _jobs.splice(_jobs.end(), _jobs, std::ranges::find(_jobs, chosen, [](Job& job) { return &job; }));
  }
  return jobs;
}

void Batcher::run_round(std::optional<double> limit) {
  take_orders();
  const Jobs jobs = choose_round(limit);
  double largest = 0;
  for (Job* job : jobs) {
    job->is_in_round = true;
    largest = std::max(largest, job->work());
  }
  send_answers();  // To those that were refused, or asked for nothing.
  if (jobs.empty()) return;

  const Stopwatch whole;
  Stopwatch watch;
  double undisturbed = 0;
  try {
    const Turn turn([&] {
      if (at::in_parallel_region()) return;
      if (std::ranges::all_of(jobs, [](const Job* job) { return job->is_abandoned->load(); })) {
        throw Abandoned();  // NOLINT(bugprone-std-exception-baseclass)
      }
      if (watch.seconds() < undisturbed) return;
      watch.restart();
      const bool has_proved_long = jobs[0]->has_own_settings && whole.seconds() > trusted_seconds;
      run_round(has_proved_long ? HUGE_VAL : largest / size_ratio);
      undisturbed = std::min(watch.seconds(), max_undisturbed);
      watch.restart();
    });
    for (Job* job : jobs) {
      const std::size_t share = std::max<std::size_t>(
          window_size(_batch_size, job->batch_size, batches_per_round) / jobs.size(), 1);
      job->read_ahead(share + 1, _window_bytes / _jobs.size());
      job->share = job->answer ? 0 : std::min(share, job->items.size());
    }
    // What fits beside a paused round says nothing of what fits otherwise.
    Splitter cramped("prediction");
    predict(jobs, limit ? cramped : _splitter, limit.has_value());
  } catch (const Abandoned&) {  // NOLINT(bugprone-empty-catch): send_answers finds that they have left.
  }
  ++_rounds;
  for (Job* job : jobs) job->is_in_round = false;
  _expected = _unanswered;
  _patience = std::min(patience_share * whole.seconds(), max_patience);
  send_answers();
}

void Batcher::predict(const Jobs& jobs, Splitter& splitter, bool is_nested) {
  std::vector<Item> items;
  for (const Job* job : jobs) std::copy_n(job->items.begin(), job->share, std::back_inserter(items));
  std::vector<std::any> results;
  try {
    results =
        predict_window(jobs[0]->inference->predictor(), std::move(items), jobs[0]->batch_size, splitter);
  } catch (const std::exception& error) {
    if (jobs.size() > 1) {
      // Halving finds the request at fault, and the others get their answers.
      const auto middle = jobs.begin() + (std::ssize(jobs) / 2);
      predict({jobs.begin(), middle}, splitter, is_nested);
      predict({middle, jobs.end()}, splitter, is_nested);
    } else if (is_nested) {
      jobs[0]->must_not_nest = true;
    } else {
      jobs[0]->answer = response_to(error);
    }
    return;
  }
  _items += std::ssize(results);
  for (std::span<const std::any> rest = results; Job* job : jobs) {
    job->attempt([&] { job->write(rest.first(job->share)); });
    rest = rest.subspan(job->share);
  }
}

void Batcher::step() {
  if (_jobs.empty()) wait_for_orders();
  run_round(std::nullopt);
}

void Batcher::send_answers() {
  _jobs.remove_if([&](Job& job) {
    if (job.is_in_round) return false;
    job.attempt([&] {
      if (job.is_read && job.items.empty()) job.answer = job.conclude();
    });
    if (!job.answer) return false;
    for (const std::string& warning : job.warnings) inform("A request's warning: ", warning);
    if (job.answer->status >= 500) log(Severity::Error, cat("a request failed: ", trim(job.answer->body)));
    --_unanswered;
    job.reply.answer(*std::move(job.answer));
    return true;
  });
}

}  // namespace zoo::serve

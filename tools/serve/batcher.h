#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <mutex>

#include "core/memory/splitter.h"
#include "core/predict/inference.h"
#include "tools/serve/http_server.h"

namespace zoo::serve {

/// A request that needs the model.
struct Order {
  /// It is called on the model's thread, and may keep the list, which the request's warnings will fill. Those
  /// that its answer leaves there are logged.
  std::function<Query(std::vector<std::string>& warnings)> read;
  Reply reply;
  std::shared_ptr<const std::atomic<bool>> is_abandoned;
  bool shows_partial = false;  ///< Its answer is a JSON object, to which an error can be added.
};

/// One replica of a model. It runs requests through the readers, the predictor and the writers of `zoo
/// predict`. Whatever arrives while the model is busy shares its next round with requests of like size. A
/// round pauses, wherever the model calls `give_way`, for rounds of much smaller requests.
class Batcher {
 public:
  /// It refers to the model. `sharers` counts all batchers of the process, which share its memory.
  Batcher(const Model& model, std::size_t sharers);
  ~Batcher();

  /// These three are for any thread.
  void submit(Order order);
  std::size_t unanswered() const { return _unanswered; }
  /// The items predicted so far, and in how many rounds.
  std::pair<std::int64_t, std::int64_t> work_done() const { return {_items, _rounds}; }

  /// Predicts one round of items, or waits a moment for some. Call it within a ModelScope.
  void step();

 private:
  struct Job;

  using Jobs = std::vector<Job*>;

  std::size_t most_jobs() const;
  void wait_for_orders();
  void take_orders();
  std::shared_ptr<const Inference> inference_for(const Fields& settings, const std::string& extension);
  void open(Job& job, const Order& order);
  /// `limit` is the work that a request must stay under to go before a round that is paused, if one is.
  Jobs choose_round(std::optional<double> limit);
  void run_round(std::optional<double> limit);
  void predict(const Jobs& jobs, Splitter& splitter, bool is_nested);
  void send_answers();

  const Model& _model;
  bool _mixes_readers;
  /// By their settings and format. Only requests with the same one share a batch.
  std::map<std::pair<Fields, std::string>, std::shared_ptr<const Inference>> _inferences;
  std::size_t _batch_size;
  std::size_t _window_bytes;
  Splitter _splitter{"prediction"};
  std::list<Job> _jobs;
  std::size_t _expected = 0;  // Requests worth waiting for.
  double _patience = 0;       // In seconds.

  std::mutex _mutex;
  std::condition_variable _has_orders;
  std::deque<Order> _orders;
  std::atomic<std::size_t> _unanswered = 0;
  std::atomic<std::int64_t> _items = 0;
  std::atomic<std::int64_t> _rounds = 0;
};

}  // namespace zoo::serve

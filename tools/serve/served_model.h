#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "tools/serve/batcher.h"

namespace zoo::serve {

/// A model with its replicas. They share its weights, and each is a session on a thread of its own.
class ServedModel {
 public:
  /// `sharers` counts the replicas of all models.
  ServedModel(std::string name, std::shared_ptr<const Model> model, std::size_t replicas,
              std::size_t sharers);

  /// What a request calls it.
  const std::string& name() const { return _name; }
  const Recipe& recipe() const { return _model->recipe(); }
  const Schemas& schemas() const { return _inference->schemas(); }
  /// The family's own.
  const std::vector<Route>& routes() const { return _routes; }
  /// Null if it has none there.
  const Route* route(const std::string& path) const;

  /// It goes to the replica with the fewest in hand.
  void submit(Order order);
  std::size_t unanswered() const;
  /// The items predicted so far, and in how many rounds.
  std::pair<std::int64_t, std::int64_t> work_done() const;

  std::size_t replicas() const { return _replicas.size(); }

  /// Makes this thread that replica's for as long as `goes_on`, which is asked between rounds.
  void work(std::size_t replica, const std::function<bool()>& goes_on);

 private:
  std::string _name;
  std::shared_ptr<const Model> _model;
  std::unique_ptr<Inference> _inference;  // The routes may refer to its predictor.

  std::vector<Route> _routes;
  std::deque<Batcher> _replicas;
};

using ServedModels = std::deque<ServedModel>;

}  // namespace zoo::serve

#include "tools/serve/served_model.h"

#include <algorithm>

#include "tools/api/models.h"
#include "tools/api/uploads.h"

namespace zoo::serve {

ServedModel::ServedModel(std::string name, std::shared_ptr<const Model> model, std::size_t replicas,
                         std::size_t sharers)
    : _name(std::move(name)), _model(std::move(model)) {
  const api::ModelScope scope(*_model);
  api::check_for_calls(*_model);
  _inference = std::make_unique<Inference>(*_model);
  _routes = _inference->predictor().routes();
  while (_replicas.size() < replicas) _replicas.emplace_back(*_model, sharers);
}

const Route* ServedModel::route(const std::string& path) const {
  const auto found = std::ranges::find(_routes, path, &Route::path);
  return found == _routes.end() ? nullptr : &*found;
}

void ServedModel::submit(Order order) {
  std::ranges::min_element(_replicas, {}, &Batcher::unanswered)->submit(std::move(order));
}

std::size_t ServedModel::unanswered() const {
  std::size_t count = 0;
  for (const Batcher& replica : _replicas) count += replica.unanswered();
  return count;
}

std::pair<std::int64_t, std::int64_t> ServedModel::work_done() const {
  std::pair<std::int64_t, std::int64_t> sum;
  for (const Batcher& replica : _replicas) {
    const auto [items, rounds] = replica.work_done();
    sum = {sum.first + items, sum.second + rounds};
  }
  return sum;
}

void ServedModel::work(std::size_t replica, const std::function<bool()>& goes_on) {
  Session session;
  const Session::Scope own(session);
  const api::ModelScope scope(*_model);
  while (goes_on()) _replicas.at(replica).step();
}

}  // namespace zoo::serve

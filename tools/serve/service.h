#pragma once

#include <ctime>
#include <variant>

#include "tools/serve/access.h"
#include "tools/serve/downloads.h"
#include "tools/serve/meters.h"

namespace zoo::serve {

/// The addresses of `zoo serve`: what is answered at once or handed to a model.
class Service : public HttpHandler {
 public:
  Service(ServedModels& models, Access access, std::size_t max_queue);

  std::optional<Response> screen(const HttpRequest& request) override;
  void handle(HttpRequest request, Reply reply) override;
  Fields headers_for(const HttpRequest& request, unsigned status) const override;
  void note_answer(const std::string& path, unsigned status, double seconds) override;

  /// "POST /predict, GET /health"
  std::string describe() const;

 private:
  const Route* find(const std::string& path) const;
  std::vector<ServedModel*> models_at(const std::string& path) const;
  std::variant<ServedModel*, Response> choose_model(const HttpRequest& request) const;
  bool is_let_in(const HttpRequest& request) const;
  Response download(const std::string& path);
  Response queue_is_full() const;
  Response health(const HttpRequest& request) const;
  Response list_models() const;

  ServedModels& _models;
  std::vector<Route> _routes;  // Each path once.
  Access _access;
  std::size_t _max_queue;
  Meters _meters;
  Downloads _downloads;
  std::time_t _started = std::time(nullptr);
};

}  // namespace zoo::serve

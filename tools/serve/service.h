#pragma once

#include "tools/serve/access.h"
#include "tools/serve/meters.h"

namespace zoo::serve {

/// The addresses of `zoo serve`: what is answered at once or handed to the batcher.
class Service : public HttpHandler {
 public:
  Service(const Recipe& recipe, std::vector<Route> routes, Batcher& batcher, Access access,
          std::size_t max_queue);

  std::optional<Response> screen(const HttpRequest& request) override;
  void handle(HttpRequest request, Reply reply) override;
  Fields headers_for(const HttpRequest& request, unsigned status) const override;
  void note_answer(const std::string& path, unsigned status, double seconds) override;

  /// "POST /predict, GET /health"
  std::string describe() const;

 private:
  const Route* find(const std::string& path) const;
  std::optional<Response> refusal_if_full() const;
  Response health(const HttpRequest& request) const;

  const Recipe& _recipe;
  std::vector<Route> _routes;
  Batcher& _batcher;
  Access _access;
  std::size_t _max_queue;
  Meters _meters;
};

}  // namespace zoo::serve

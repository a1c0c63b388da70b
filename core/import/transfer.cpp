#include "core/import/transfer.h"

#include "core/import/hub_environment.h"

namespace zoo {
namespace {

std::string hub_authorization() {
  const std::string token = hub_token();
  return token.empty() ? "" : "Bearer " + token;
}

}  // namespace

HttpAnswer hub_head(const std::string& address) {
  return send({.method = "HEAD",
               .address = address,
               .authorization = hub_authorization(),
               .timeout_seconds = hub_timeout("HF_HUB_ETAG_TIMEOUT", 10)},
              [](const HttpAnswer& answer) {
                return !answer.headers.contains("x-linked-etag") &&
                       is_same_origin(answer.location(), answer.address);
              });
}

HttpAnswer hub_get(const std::string& address, std::uint64_t first, const BodySink& sink) {
  return send({.address = address,
               .authorization = hub_authorization(),
               .first_byte = first,
               .sink = sink,
               .timeout_seconds = hub_timeout("HF_HUB_DOWNLOAD_TIMEOUT", 30)});
}

}  // namespace zoo

#include "core/store/name.h"

#include <algorithm>

#include "zoo/error.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo {
namespace {

constexpr std::size_t max_name_bytes = 500;

bool is_all(const Pattern& pattern, std::string_view text) {
  const bool is_ascii = std::ranges::all_of(text, [](char c) { return c > ' '; });
  return is_ascii && !pattern.find_all(text).empty();
}

/// Cuts off what follows the last `mark`.
std::optional<std::string> take_after(char mark, std::string_view& text) {
  const std::size_t at = text.rfind(mark);
  if (at == std::string_view::npos) return std::nullopt;
  std::string rest(text.substr(at + 1));
  text = text.substr(0, at);
  return rest;
}

}  // namespace

std::optional<ModelName> ModelName::match(std::string_view text) {
  // The grammar of the OCI distribution specification.
  static const Pattern host(R"(^(?:[a-zA-Z0-9]+(?:[.-]+[a-zA-Z0-9]+)*|\[[0-9a-fA-F:]+\])(?::[0-9]{1,5})?$)");
  static const Pattern path(R"(^[a-z0-9]+(?:(?:[./]|__?|-+)[a-z0-9]+)*$)");
  static const Pattern tag(R"(^\w[\w.-]{0,127}$)");
  static const Pattern digest("^sha256:[0-9a-f]{12,64}$");
  if (text.size() > max_name_bytes) return std::nullopt;

  ModelName name;
  const std::string_view first = text.substr(0, text.find('/'));
  if (first != text && (first.find_first_of(".:") != std::string_view::npos || first == "localhost")) {
    if (!is_all(host, first)) return std::nullopt;
    name.host = fold(first);
    text.remove_prefix(first.size() + 1);
  }
  const std::optional<std::string> given_digest = take_after('@', text);
  const std::optional<std::string> given_tag = take_after(':', text);
  if ((given_digest && !is_all(digest, *given_digest)) || (given_tag && !is_all(tag, *given_tag)) ||
      !is_all(path, text)) {
    return std::nullopt;
  }
  name.path = text;
  name.tag = given_tag.value_or(given_digest ? "" : "latest");
  name.digest = given_digest.value_or("");
  return name;
}

ModelName ModelName::parse(std::string_view text) {
  if (std::optional<ModelName> name = match(text)) return *std::move(name);
  const std::size_t scheme = text.find("://");
  const std::string mended = fold(scheme == std::string_view::npos ? trim(text) : text.substr(scheme + 3));
  throw InputError(cat(quote(text), " cannot name a model.",
                       match(mended) ? cat(" Did you mean '", mended, "'?") : "",
                       " A name has parts of small letters and digits, joined by '/', '.', '_' or '-', and "
                       "then :TAG or @sha256:DIGEST, as in team/churn:v1."));
}

std::string ModelName::text() const {
  return cat(repository(), tag.empty() ? "" : ":", tag, digest.empty() ? "" : "@", digest);
}

bool is_digest(std::string_view text) {
  static const Pattern digest("^sha256:[0-9a-f]{64}$");
  return is_all(digest, text);
}

}  // namespace zoo

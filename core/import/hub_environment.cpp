#include "core/import/hub_environment.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/base/environment.h"
#include "core/io/files.h"
#include "core/io/numbers.h"
#include "zoo/pattern.h"
#include "zoo/text.h"

namespace zoo {
namespace {

/// As Python's os.path.expanduser.
std::string with_home(const std::string& path) {
  if (!path.starts_with('~')) return path;
  const std::size_t end = std::min(path.find('/'), path.size());
  if (const std::string home = environment({"HOME"}); end == 1 && !home.empty()) return home + path.substr(1);
  const passwd* user = end == 1 ? getpwuid(getuid()) : getpwnam(path.substr(1, end - 1).c_str());
  return user == nullptr ? path : user->pw_dir + path.substr(end);
}

/// As Python's os.path.expandvars: a variable that is not set stays as it is written.
std::string with_variables(std::string_view path) {
  std::string expanded;
  for (const std::string_view use : Pattern(R"(\$([A-Za-z0-9_]+|\{[^}]*\}))").find_all(path)) {
    const std::string name(use[1] == '{' ? use.substr(2, use.size() - 3) : use.substr(1));
    const char* value = std::getenv(name.c_str());
    expanded.append(path.begin(), use.begin()).append(value != nullptr ? value : use);
    path = {use.end(), path.end()};
  }
  return expanded.append(path);
}

fs::path expanded_path(std::initializer_list<const char*> names, const fs::path& fallback) {
  const std::string given = environment(names);
  return given.empty() ? fallback : fs::path(with_variables(with_home(given)));
}

fs::path hub_home() {
  return expanded_path({"HF_HOME"}, expanded_path({"XDG_CACHE_HOME"}, with_home("~/.cache")) / "huggingface");
}

}  // namespace

bool is_switched_on(std::initializer_list<const char*> names) {
  const std::string value = fold(environment(names));
  return value == "1" || value == "true" || value == "yes" || value == "on";
}

std::string hub_endpoint() {
  std::string endpoint = environment({"HF_ENDPOINT"});
  while (endpoint.ends_with('/')) endpoint.pop_back();
  return endpoint.empty() ? "https://huggingface.co" : endpoint;
}

fs::path hub_cache() {
  return expanded_path({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, hub_home() / "hub");
}

std::string hub_token() {
  std::string token;
  if (is_switched_on({"HF_HUB_DISABLE_IMPLICIT_TOKEN"})) return token;
  std::istringstream(environment({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"})) >> token;
  if (token.empty()) std::ifstream(expanded_path({"HF_TOKEN_PATH"}, hub_home() / "token")) >> token;
  return token;
}

long hub_timeout(const char* name, long fallback) {
  const double seconds = parse_plain_number(environment({name})).value_or(0);
  return seconds >= 1 ? static_cast<long>(std::min(seconds, 3600.0)) : fallback;
}

}  // namespace zoo

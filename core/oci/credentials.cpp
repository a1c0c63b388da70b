#include "core/oci/credentials.h"

#include <nettle/base64.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "core/base/environment.h"
#include "core/io/file_part.h"
#include "core/io/shallow_json.h"
#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::oci {
namespace {

constexpr std::uint64_t max_docker_config_bytes = std::uint64_t{4} << 20U;
constexpr const char* docker_hub_key = "https://index.docker.io/v1/";

/// A key may be a whole address.
std::string host_in(std::string_view key) {
  if (const std::size_t scheme = key.find("://"); scheme != std::string_view::npos) {
    key.remove_prefix(scheme + 3);
  }
  const std::string host = fold(key.substr(0, key.find('/')));
  return host == "index.docker.io" || host == "registry-1.docker.io" ? "docker.io" : host;
}

Json entry_for(const Json& config, const char* section, const std::string& host) {
  const Json entries = config.value(section, Json::object());
  for (const auto& [key, entry] : entries.items()) {
    if (host_in(key) == host_in(host)) return entry;
  }
  return {};
}

Credentials ask_helper(const std::string& helper, const std::string& server) {
  std::string program = "docker-credential-" + helper;
  std::string action = "get";
  const FilePart question = FilePart::in_memory(server, program);
  const File answer = File::in_memory(program);
  lseek(question.file->descriptor(), 0, SEEK_SET);

  posix_spawn_file_actions_t files{};
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, question.file->descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, answer.descriptor(), STDOUT_FILENO);
  const std::array<char*, 3> words{program.data(), action.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, program.c_str(), &files, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw InputError(cat("Docker's config.json keeps the credentials with ", quote(program),
                         ", which cannot be started: ", std::generic_category().message(error), '.'));
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));

  const std::string text = read_file(answer.reopening_path());
  if (status != 0) {
    if (text.find("credentials not found") != std::string::npos) return {};
    throw InputError(cat(program, " failed for ", server, ": ", quote(trim(text))));
  }
  const Json found = parse_shallow_json(text);
  if (found.at("Username") == "<token>") return {.identity_token = found.at("Secret")};
  return {found.at("Username"), found.at("Secret")};
}

Credentials read_entry(const Json& entry, const std::string& where) {
  Credentials found{entry.value("username", ""), entry.value("password", ""),
                    entry.value("identitytoken", "")};
  if (const std::string encoded = entry.value("auth", ""); !encoded.empty()) {
    const std::string both = decode_base64(encoded).value_or("");
    const std::size_t colon = both.find(':');
    if (colon == std::string::npos) {
      throw InputError(where + " is not USER:PASSWORD in base64. Run docker login again.");
    }
    found.user = both.substr(0, colon);
    found.password = both.substr(colon + 1);
  }
  return found;
}

}  // namespace

std::string Credentials::basic() const {
  const std::string both = cat(user, ':', password);
  std::string encoded(BASE64_ENCODE_RAW_LENGTH(both.size()), '=');
  base64_encode_raw(encoded.data(), both.size(), reinterpret_cast<const std::uint8_t*>(both.data()));
  return "Basic " + encoded;
}

Credentials docker_credentials(const std::string& host) {
  const std::string folder = environment({"DOCKER_CONFIG"});
  const fs::path path =
      (folder.empty() ? fs::path(environment({"HOME"})) / ".docker" : fs::path(folder)) / "config.json";
  if (std::error_code ignored; !fs::exists(path, ignored) || fs::is_empty(path, ignored)) return {};
  if (fs::file_size(path) > max_docker_config_bytes) throw InputError(path.native() + " is over 4 MB.");
  try {
    const Json config = parse_shallow_json(read_file(path));
    const Json own_helper = entry_for(config, "credHelpers", host);
    const std::string helper =
        own_helper.is_null() ? config.value("credsStore", "") : own_helper.get<std::string>();
    if (!helper.empty()) return ask_helper(helper, host_in(host) == "docker.io" ? docker_hub_key : host);
    const Json entry = entry_for(config, "auths", host);
    return entry.is_null() ? Credentials() : read_entry(entry, cat(path.native(), ": the 'auth' of ", host));
  } catch (const Json::exception&) {
    // The exception's own message may quote a password.
    throw InputError(path.native() +
                     ", or its helper's answer, is not as Docker writes it. Run docker login again.");
  }
}

}  // namespace zoo::oci

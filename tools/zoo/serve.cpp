#include <sys/resource.h>

#include <future>

#include "core/base/environment.h"
#include "core/runtime/runtime.h"
#include "tools/serve/service.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/options.h"
#include "tools/zoo/serve_models.h"
#include "zoo/log.h"

namespace zoo::cli {
namespace {

Settings server_settings(const Arguments& arguments, Problems& problems) {
  const std::vector<Setting> declared{Setting::text("host", "127.0.0.1", ""),
                                      Setting::integer("port", "8000", "").at_least(0).at_most(65535),
                                      Setting::integer("replicas", "1", "").at_least(1).at_most(256),
                                      Setting::integer("queue", "256", "").at_least(1),
                                      Setting::bytes("max-body", "32M", "").at_least(1),
                                      Setting::duration("timeout", "30s", "").above(0).at_most(86400)};
  return checked_options(arguments, declared, problems);
}

serve::Access access_for(const Arguments& arguments, const Settings& own) {
  // An unset variable in a script must not leave the server open.
  if (arguments.value("token") == "") throw InputError("--token is empty.");
  return serve::Access({own.text("host"), arguments.value("token").value_or(environment({"ZOO_TOKEN"})),
                        arguments.values("allow-host"), arguments.values("allow-origin")});
}

/// Until the server has answered its last request, or a replica fails.
void run_replicas(serve::ServedModels& models, serve::HttpServer& server) {
  Session& command = Session::current();
  std::atomic<bool> has_failed = false;
  std::once_flag drained;
  const auto goes_on = [&] {
    if (command.is_cancelled()) {
      std::call_once(drained, [&] {
        std::int64_t in_hand = 0;
        for (const serve::ServedModel& model : models) {
          in_hand += static_cast<std::int64_t>(model.unanswered());
        }
        inform("Stopping, once the ", count_of(in_hand, "request"), " in hand have their answers.");
        server.drain();
      });
    }
    return !server.has_ended() && !has_failed;
  };

  std::vector<std::future<void>> replicas;
  for (serve::ServedModel& model : models) {
    for (std::size_t i = 0; i < model.replicas(); ++i) {
      // The first takes this thread, whose idle team of OpenMP workers would make the others' slow to wake.
      replicas.push_back(std::async(replicas.empty() ? std::launch::deferred : std::launch::async, [&, i] {
        try {
          model.work(i, goes_on);
        } catch (...) {
          has_failed = true;
          throw;
        }
      }));
    }
  }
  for (std::future<void>& replica : replicas) replica.get();
}

/// Each request holds a connection, and its uploads twice.
void allow_many_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 16'384));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int run_serve(const Arguments& arguments, api::Runtime& runtime) {
  Arguments checked = arguments;
  const Settings own = server_settings(arguments, checked.problems);
  std::optional<serve::Access> access;
  checked.problems.attempt([&] { access = access_for(arguments, own); });
  const auto found = find_served_models(checked, runtime);
  const auto replicas = static_cast<std::size_t>(own.integer("replicas"));
  runtime.start(found[0].second.recipe.settings, {}, replicas);

  serve::ServedModels models;
  std::vector<std::string> names;
  for (const auto& [name, saved] : found) {
    models.emplace_back(name, api::load_model(runtime, saved), replicas, replicas * found.size());
    names.push_back(found.size() == 1 ? saved.recipe.name : name);
    inform(found.size() == 1 ? "Device" : name, ": ", describe_runtime(),
           replicas == 1 ? "" : cat("; ", replicas, " replicas, each with those threads"));
  }
  allow_many_files();

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): else the problems were raised.
  serve::Service service(models, *std::move(access), own.integer("queue"));
  const auto max_body = static_cast<std::size_t>(own.integer("max-body"));
  const Session::GracefulStop answers_first;
  serve::HttpServer server({own.text("host"), static_cast<unsigned short>(own.integer("port")), max_body,
                            std::max(max_body, spare_memory() / 8), own.real("timeout")},
                           service);
  inform("Routes: ", service.describe());
  print(arguments.has("json") ? to_text({{"url", server.address()}})
                              : cat("Serving ", join(names), " at ", server.address(), '\n'));
  run_replicas(models, server);
  return 128 + Session::current().signal();
}

}  // namespace zoo::cli

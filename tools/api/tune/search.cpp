#include "tools/api/tune/search.h"

#include <algorithm>
#include <cmath>

#include "zoo/atomic_file.h"
#include "zoo/text.h"

namespace zoo::tune {
namespace {

constexpr int search_format = 1;

std::size_t survivors(std::size_t count) {
  return (count + Search::cull - 1) / Search::cull;
}

std::string status_of(const Trial& trial) {
  if (!trial.failure.empty()) return "failed";
  if (trial.rounds.empty()) return "waiting";
  return trial.is_finished ? "finished" : cat("stopped after round ", trial.rounds.size());
}

}  // namespace

Search Search::load(const fs::path& folder) {
  if (!fs::exists(folder / file_name)) {
    throw InputError(
        cat("--resume: ", folder.native(), " holds no search. Leave out --resume to start one."));
  }
  try {
    const Json json = Json::parse(read_file(folder / file_name));
    if (json.at("format") != search_format) throw InputError(cat(folder.native(), " is from a newer zoo."));
    Search search{json.at("rounds"),
                  json.at("keys"),
                  {json.at("monitor"), json.at("maximise") ? Goal::Maximise : Goal::Minimise}};
    for (const Json& trial : json.at("trials")) {
      search.trials.push_back({trial.at("name"), trial.at("values"), trial.at("scores"), trial.at("steps"),
                               trial.at("seconds"), trial.at("status") == "finished", trial.at("failure")});
    }
    return search;
  } catch (const Json::exception& error) {
    throw InputError(cat((folder / file_name).native(), " is damaged: ", error.what()));
  }
}

Json Search::json() const {
  Json json{{"format", search_format},
            {"rounds", rounds},
            {"keys", keys},
            {"monitor", monitor.name},
            {"maximise", monitor.goal == Goal::Maximise}};
  for (const Trial& trial : trials) {
    json["trials"].push_back({{"name", trial.name},
                              {"status", status_of(trial)},
                              {"values", trial.values},
                              {"scores", trial.rounds},
                              {"steps", trial.steps},
                              {"seconds", trial.seconds},
                              {"failure", trial.failure}});
  }
  return json;
}

void Search::save(const fs::path& folder) const {
  replace_file(folder / file_name, to_text(json(), 1));
}

double Search::share_after(std::size_t round) const {
  return std::pow(cull, static_cast<double>(round + 1) - static_cast<double>(rounds));
}

double Search::total_runs() const {
  double runs = 0;
  for (std::size_t round = 0, count = trials.size(); round < rounds; ++round, count = survivors(count)) {
    runs += static_cast<double>(count) * (share_after(round) - (round > 0 ? share_after(round - 1) : 0));
  }
  return runs;
}

std::optional<Search::Stint> Search::next() {
  std::vector<Trial*> running;
  running.reserve(trials.size());
  for (Trial& trial : trials) running.push_back(&trial);
  for (std::size_t round = 0, count = trials.size(); round < rounds; ++round, count = survivors(count)) {
    std::erase_if(running, [](const Trial* trial) { return !trial->failure.empty(); });
    if (round > 0) {
      std::ranges::stable_sort(running, [&](const Trial* a, const Trial* b) {
        return monitor.prefers(a->rounds[round - 1], b->rounds[round - 1]);
      });
    }
    running.resize(std::min(running.size(), count));
    for (Trial* trial : running) {
      if (trial->rounds.size() <= round) return Stint{trial, round};
    }
  }
  return std::nullopt;
}

std::vector<const Trial*> Search::ranking() const {
  std::vector<const Trial*> ranked;
  ranked.reserve(trials.size());
  for (const Trial& trial : trials) ranked.push_back(&trial);
  const auto reach = [](const Trial* trial) { return trial->failure.empty() ? trial->rounds.size() : 0; };
  std::ranges::stable_sort(ranked, [&](const Trial* a, const Trial* b) {
    if (reach(a) != reach(b) || reach(a) == 0) return reach(a) > reach(b);
    return monitor.prefers(a->rounds.back(), b->rounds.back());
  });
  return ranked;
}

std::vector<std::vector<std::string>> Search::table() const {
  std::vector<std::vector<std::string>> rows{{"trial", monitor.name, "status", "steps", "seconds"}};
  rows[0].insert(rows[0].end(), keys.begin(), keys.end());
  for (const Trial* trial : ranking()) {
    const std::string score = trial->rounds.empty() ? "" : cat(trial->rounds.back().get(monitor.name));
    rows.push_back({trial->name, score, status_of(*trial), cat(trial->steps),
                    cat(std::round(trial->seconds * 10) / 10)});
    for (const std::string& key : keys) {
      rows.back().push_back(trial->values.contains(key) ? trial->values.at(key) : "");
    }
  }
  return rows;
}

}  // namespace zoo::tune

#include "core/train/summary.h"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <iomanip>

#include "core/base/format.h"
#include "core/train/run_folder.h"
#include "zoo/atomic_file.h"
#include "zoo/text.h"

namespace zoo {
namespace {

using Status = RunSummary::Status;

bool beat_start(const RunSummary& run) {
  const std::string& name = run.monitor.name;
  const Scores& start = run.progress.start.scores;
  return run.best.step > 0 && !run.best.scores.empty() && run.best.scores.get(name) != start.get(name) &&
         run.monitor.prefers(run.best.scores, start);
}

std::optional<bool> beat_baseline(const RunSummary& run) {
  if (run.baseline_monitor.name.empty() || run.best.scores.empty()) return std::nullopt;
  return run.baseline_monitor.prefers(run.best.scores, run.progress.baseline);
}

double examples_per_second(const Progress& progress) {
  return progress.training_seconds > 0
             ? static_cast<double>(progress.examples_seen) / progress.training_seconds
             : 0;
}

std::string start_verdict(const RunSummary& run) {
  if (run.folds > 0) {
    return run.progress.valid_examples > 0 ? "Its scores are on data.valid, which no choice was made by."
                                           : "Its scores are out of fold.";
  }
  if (run.progress.start.step < 0) return "The starting model has not been evaluated yet.";
  const std::string start = format_number(run.progress.start.scores.get(run.monitor.name));
  if (run.best.scores.empty()) {
    return cat("No validation has followed that of the starting model (", run.monitor.name, ' ', start,
               "), so best/ holds the newest weights.");
  }
  if (beat_start(run) && std::isnan(run.progress.start.scores.get(run.monitor.name))) {
    return cat("The starting model has no ", run.monitor.name, " to compare it with.");
  }
  if (beat_start(run)) return cat("It beat the starting model (", run.monitor.name, ' ', start, ").");
  if (run.best.step > 0 && !run.monitor.prefers(run.best.scores, run.progress.start.scores)) {
    return cat("It is worse than the starting model (", run.monitor.name, ' ', start,
               "): the earlier best/ was lost.");
  }
  if (run.is_fine_tune && run.best.step == 0 &&
      run.monitor.prefers(run.progress.best.scores, run.best.scores)) {
    return cat("Step ", with_commas(run.progress.best.step), " scored better, but on only ",
               count_of(static_cast<std::int64_t>(run.progress.valid_examples), "validation example"),
               ", too few to judge it. So best/ is the starting model, and last/ the trained one.");
  }
  const char* advice = run.is_fine_tune ? "Try a lower optimizer.lr, trainer.freeze, or more data."
                                        : "Try more steps or another optimizer.lr, and check the labels.";
  return cat("On ", run.monitor.name, ", no evaluation beat the starting model (", start,
             run.best.step > 0 ? "); best/ equals it, with a lower loss. " : "), so best/ is that model. ",
             run.status == Status::Finished ? advice : "");
}

std::string baseline_verdict(const RunSummary& run) {
  const std::optional<bool> beaten = beat_baseline(run);
  if (run.best.scores.empty()) return "It has not been compared with a trivial baseline.";
  if (!beaten) return "There is no trivial baseline to compare it with.";
  const std::string& name = run.baseline_monitor.name;
  // The best of many validations gains that much by chance.
  const bool is_close = run.baseline_monitor.goal == Goal::Minimise &&
                        run.best.scores.get(name) > 0.98 * run.progress.baseline.get(name);
  const char* const won = is_close ? "It barely beat" : "It beat";
  return cat(*beaten ? won : "It did not beat", " the trivial baseline of ", run.baseline_rule, " (", name,
             ' ', format_number(run.progress.baseline.get(name)), ").");
}

std::string next_command(const RunSummary& run) {
  const std::string folder = shell_word((run.whole_run.empty() ? run.run : run.whole_run).native());
  if (run.status == Status::Finished) {
    return run.predicts ? cat("zoo predict ", folder, " INPUT")
                        : "zoo train NAME --trainer.init_from " + folder;
  }
  if (run.status == Status::Interrupted) return cat("zoo train --resume -o ", folder);
  return cat("zoo train --resume -o ", folder, "  (once the cause is removed; add the settings to change)");
}

const char* status_word(Status status) {
  if (status == Status::Finished) return "finished";
  return status == Status::Interrupted ? "interrupted" : "failed";
}

/// glibc has sigabbrev_np only from 2.32 on.
std::string signal_name(int signal) {
  if (signal == SIGHUP) return "SIGHUP";
  if (signal == SIGINT) return "SIGINT";
  if (signal == SIGTERM) return "SIGTERM";
  return cat("signal ", signal);
}

std::string leaderboard_text(const RunSummary& run) {
  std::vector<Standing> standings = run.leaderboard;
  std::ranges::stable_sort(standings, [&](const Standing& a, const Standing& b) {
    return !a.scores.empty() && (b.scores.empty() || run.monitor.prefers(a.scores, b.scores));
  });
  std::vector<std::vector<std::string>> rows{{"model", run.monitor.name, "in its folds", "time", "weight"}};
  for (const Standing& one : standings) {
    if (one.scores.empty()) {
      rows.push_back({one.name, "", "", "", "", one.note.empty() ? "not finished" : one.note});
      continue;
    }
    const auto [least, most] = std::ranges::minmax(one.fold_scores);
    rows.push_back({one.name, format_number(one.scores.get(run.monitor.name)),
                    run.folds > 1 ? cat(format_number(least), " to ", format_number(most)) : "",
                    format_duration(one.seconds), cat(std::round(100 * one.weight), '%'), one.note});
  }
  return format_table(rows, "    ");
}

/// The lines on the model, between those on the work and on what comes next.
std::vector<std::vector<std::string>> outcome_rows(const RunSummary& run) {
  const std::string model = (run.run / "best").native();
  if (run.folds == 0) {
    const std::string source =
        run.best_is_average ? "the average of several steps" : "step " + with_commas(run.best.step);
    return {{"Best", run.best.scores.empty() ? "not evaluated"
                                             : cat(run.best.scores.text(), " on validation, from ", source)},
            {"", start_verdict(run)},
            {"", baseline_verdict(run)},
            {"Model", model},
            {"Last", cat((run.run / "last").native(), ", of step ", with_commas(run.last_step))}};
  }
  if (run.status != Status::Finished) return {};
  std::vector<std::vector<std::string>> rows{
      {"Folds", cat(run.out_of_fold.text(), ", as in ", (run.run / "out_of_fold.csv").native())}};
  if (run.progress.valid_examples > 0) rows.push_back({"Valid", run.best.scores.text()});
  rows.insert(rows.end(), {{"", baseline_verdict(run)}, {"Model", model}});
  return rows;
}

}  // namespace

// NOLINTNEXTLINE(misc-use-anonymous-namespace): it is found by argument-dependent lookup.
static void to_json(Json& json, const Standing& one) {
  json = {{"name", one.name},       {"scores", one.scores}, {"fold_scores", one.fold_scores},
          {"seconds", one.seconds}, {"weight", one.weight}, {"note", one.note}};
}

std::string reason_for_stop(int signal) {
  return signal == 0 ? "was cancelled" : "stopped by " + signal_name(signal);
}

int RunSummary::exit_code() const {
  if (status == Status::Finished) return 0;
  if (status == Status::Interrupted) return 128 + signal;
  return is_users_mistake ? 2 : 1;
}

std::string RunSummary::text() const {
  std::string work =
      cat(count_of(progress.step, "step"), ", ", std::fixed, std::setprecision(1), epochs, " epochs, ",
          format_duration(progress.seconds), "; ", with_commas(std::llround(examples_per_second(progress))),
          " examples/s; peak memory ", format_bytes(static_cast<double>(memory_peak)));
  if (progress.health.discarded > 0) {
    work += cat("; ", count_of(progress.health.discarded, "update"), " discarded");
  }
  if (progress.health.rescaled > 0) {
    work += cat("; ", count_of(progress.health.rescaled, "update"), " passed over to lower the loss scale");
  }
  if (device_peak > 0) {
    work += cat("; ", format_bytes(static_cast<double>(device_peak)), " of tensors on the device");
  }
  std::vector<std::vector<std::string>> rows = outcome_rows(*this);
  rows.insert(rows.begin(), {"Work", work});
  rows.push_back({"Next", next_command(*this)});
  return cat("Training ", status_word(status), ": ", reason, reason.ends_with('.') ? "\n" : ".\n",
             folds > 0 ? leaderboard_text(*this) : "", format_table(rows, "  "));
}

void RunSummary::save() const {
  try {
    replace_file(RunFolder::summary_in(run), to_text(json(), 2));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // A full disk must not hide the summary itself.
  }
}

Json RunSummary::json() const {
  const std::optional<bool> beaten = beat_baseline(*this);
  Json all{{"status", status_word(status)},
           {"reason", reason},
           {"run", run.native()},
           {"model", (run / "best").native()},
           {"steps", progress.step},
           {"discarded_steps", progress.health.discarded},
           {"epochs", epochs},
           {"seconds", progress.seconds},
           {"examples_per_second", examples_per_second(progress)},
           {"peak_memory_bytes", memory_peak},
           {"peak_device_memory_bytes", device_peak},
           {"device", device},
           {"ranks", ranks},
           {"monitor", monitor.name},
           {"best_step", best.step},
           {"best_is_average", best_is_average},
           {"best", best.scores},
           {"start", progress.start.scores},
           {"baseline", progress.baseline},
           {"beat_start", beat_start(*this)},
           {"beat_baseline", beaten ? Json(*beaten) : Json()},
           {"verdict", Json::array({start_verdict(*this), baseline_verdict(*this)})},
           {"last_step", last_step},
           {"inputs", inputs}};
  if (folds == 0) return all;
  all.update({{"beat_start", nullptr},
              {"folds", folds},
              {"out_of_fold", out_of_fold},
              {"leaderboard", leaderboard}});
  return all;
}

}  // namespace zoo

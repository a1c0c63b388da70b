#include "core/metrics/scoreboard.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "core/base/budget.h"
#include "core/base/format.h"
#include "core/memory/splitter.h"
#include "zoo/error.h"
#include "zoo/memory.h"
#include "zoo/text.h"

namespace zoo {
namespace {

void add_output(Observations& observations, const std::string& name, const at::Tensor& tensor) {
  const at::Tensor plain = tensor.to(at::kCPU, at::kDouble).contiguous();
  if (plain.nbytes() > (1U << 20U)) require_memory(plain.nbytes());
  const double* values = plain.const_data_ptr<double>();
  observations.add(name, {values, values + plain.numel()}, plain.dim() > 1 ? plain.size(1) : 1);
}

/// A smaller piece would not help a metric that has outgrown the budget, and a retry would count rows twice.
void update_metric(Metric& metric, const std::string& name, const Observations& observations) {
  if (!memory_shortfall([&] { metric.update(observations); })) return;
  throw InputError(cat("the metric ", name,
                       " keeps something of every row, and that does not fit in --memory ",
                       format_bytes(static_cast<double>(memory_budget())),
                       ". Allow more, or leave it out of trainer.metrics."));
}

}  // namespace

bool suits(const MetricSpec& metric, const std::vector<std::string>& outputs) {
  return std::ranges::all_of(metric.needs,
                             [&](const std::string& need) { return std::ranges::count(outputs, need) > 0; });
}

std::vector<std::string> names_given(const NamedTensors& outputs, const NamedTexts& texts) {
  std::vector<std::string> given;
  for (const auto& [name, tensor] : outputs) given.push_back(name.substr(0, name.find('/')));
  for (const auto& [name, lines] : texts) given.push_back(name);
  return given;
}

Scoreboard::Scoreboard(const std::vector<const MetricSpec*>& metrics, std::vector<std::string> parts)
    : _parts(std::move(parts)) {
  if (_parts.empty()) _parts.emplace_back();
  for (const MetricSpec* spec : metrics) {
    for (const std::string& part : _parts) _entries.push_back({spec, part, spec->create()});
  }
}

void Scoreboard::update(const NamedTensors& outputs, const NamedTexts& texts, bool may_lack_some) {
  // All are made before any is counted, since running out of memory here leads to a retry.
  std::map<std::string, Observations> by_part;
  const std::vector<std::string> given = names_given(outputs, texts);
  for (const std::string& part : _parts) {
    by_part[part].add(texts);
    for (const auto& [name, tensor] : outputs) {
      const std::size_t slash = name.find('/');
      if (slash == std::string::npos || name.substr(slash + 1) == part) {
        add_output(by_part[part], name.substr(0, slash), tensor);
      }
    }
  }
  for (const auto& [spec, part, metric] : _entries) {
    if (!may_lack_some || suits(*spec, given)) {
      update_metric(*metric, spec->name, by_part[part]);
    }
  }
}

void Scoreboard::update(const Observations& observations) {
  for (const Entry& entry : _entries) update_metric(*entry.metric, entry.spec->name, observations);
}

void Scoreboard::merge(const Collective& job) {
  for (Entry& entry : _entries) {
    const std::vector<std::string> states = job.gather(entry.metric->state());
    entry.metric = entry.spec->create();
    for (const std::string& state : states) entry.metric->merge(state);
  }
}

Scores Scoreboard::scores() {
  Scores scores;
  for (const Entry& entry : _entries) scores.add(entry.spec->name, 0);
  for (const auto& [spec, part, metric] : _entries) {
    const double value = metric->value();
    scores.add(spec->name, value / static_cast<double>(_parts.size()));
    if (!part.empty()) scores.add(cat(spec->name, '/', part), value);
  }
  return scores;
}

std::map<std::string, std::string> Scoreboard::signatures() const {
  std::map<std::string, std::string> signatures;
  for (const Entry& entry : _entries) {
    if (std::string text = entry.metric->signature(); !text.empty()) {
      signatures[entry.spec->name] = std::move(text);
    }
  }
  return signatures;
}

}  // namespace zoo

#include "plugins/nmt/references.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "plugins/nmt/metrics/reference_metric.h"
#include "zoo/account.h"
#include "zoo/line_reader.h"
#include "zoo/memory.h"
#include "zoo/task.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

constexpr const char* references_key = "data.references";

class ReferencedPairs : public Dataset {
 public:
  ReferencedPairs(std::unique_ptr<Dataset> pairs, References references)
      : _pairs(std::move(pairs)), _references(std::move(references)) {}

  Batch batch(std::span<const ExampleId> examples,
              const std::optional<Augmentation>& augmentation) const override {
    Batch batch = _pairs->batch(examples, augmentation);
    std::vector<std::string>& texts = batch.texts[further_references];
    texts.reserve(examples.size());
    for (const ExampleId example : examples) texts.push_back(_references.of(example));
    return batch;
  }

  std::size_t size() const override { return _pairs->size(); }
  double cost(ExampleId example) const override { return _pairs->cost(example); }
  double count(std::string_view unit, std::span<const ExampleId> examples) const override {
    return _pairs->count(unit, examples);
  }
  std::size_t corpus(ExampleId example) const override { return _pairs->corpus(example); }
  std::uint64_t content(ExampleId example) const override { return _pairs->content(example); }
  std::string locate(ExampleId example) const override { return _pairs->locate(example); }

 private:
  std::unique_ptr<Dataset> _pairs;
  References _references;
};

}  // namespace

void ReferenceSettings::declare(const SettingBinder& bind) {
  bind(files, Setting::path(references_key,
                            "Further translations of what is scored, line by line; repeat it for more.")
                  .list()
                  .in(Scope::Files));
}

void check_references(const Settings& settings, Problems& problems) {
  if (!settings.has(references_key) || !settings.entry(references_key).origin.is_users()) return;
  const bool is_training = !settings.declares("input.target");
  const std::vector<std::string> metrics =
      settings.declares("trainer.metrics") ? settings.list("trainer.metrics") : std::vector<std::string>();
  const auto takes_several = [](const std::string& name) {
    return name.starts_with("bleu") || name.starts_with("chrf") || name == "ter";
  };
  if (!metrics.empty() && std::ranges::none_of(metrics, takes_several)) {
    problems.add(cat(settings.locate(references_key), ": has no effect on ", join(metrics),
                     ". Add --trainer.metrics bleu,chrf."));
  }
  if (settings.has(is_training ? "data.valid.target" : "input.target")) return;
  problems.add(cat(settings.locate(references_key), ": has no effect without the first reference, ",
                   is_training ? "data.valid.target." : "which is zoo eval's --target."));
}

References::References(const ReferenceSettings& settings) {
  constexpr std::size_t checked_bytes = std::size_t{1} << 20U;
  for (const std::string& path : settings.files) {
    Count& count = _counts.emplace_back(Count{path == "-" ? "standard input" : path});
    LineReader lines({path == "-" ? "/dev/stdin" : path, count.name});
    for (std::size_t unchecked = 0; const std::optional<std::string_view> line = lines.next();) {
      if (_lines.size() == count.lines) _lines.emplace_back();
      _lines[count.lines++].append(*line) += '\n';
      if (!trim(*line).empty()) count.to_last_text = count.lines;
      unchecked += sizeof(std::string) + line->size();
      if (unchecked > checked_bytes) require_memory(2 * std::exchange(unchecked, 0));
    }
  }
}

void References::require_size(std::size_t examples) const {
  for (const auto& [name, lines, to_last_text] : _counts) {
    if (lines < examples || to_last_text > examples) {
      throw InputError(cat(name, " has ", count_of(static_cast<std::int64_t>(lines), "line"), " for ",
                           count_of(static_cast<std::int64_t>(examples), "source line"),
                           ". It needs a reference for each."));
    }
    const Account account(name, "lines");
    account.use(static_cast<double>(examples));
    if (lines > examples) {
      account.leave_out("blank, past the end of another file", static_cast<double>(lines - examples));
    }
  }
}

std::unique_ptr<Dataset> with_references(std::unique_ptr<Dataset> pairs, const ReferenceSettings& settings) {
  References references(settings);
  if (references.empty()) return pairs;
  references.require_size(pairs->size());
  return std::make_unique<ReferencedPairs>(std::move(pairs), std::move(references));
}

}  // namespace zoo::nmt

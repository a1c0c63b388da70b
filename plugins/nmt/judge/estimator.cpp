#include "plugins/nmt/judge/estimator.h"

#include <algorithm>
#include <optional>

#include "zoo/error.h"
#include "zoo/text.h"

namespace zoo::nmt {
namespace {

std::optional<double> figure_in(const records::Batch& results, std::size_t row, const std::string& name) {
  if (std::ranges::count(results.schema(), name, &records::Field::name) == 0) return std::nullopt;
  const records::Cell cell = results[row][name];
  return cell.is_null() ? std::nullopt : std::optional(cell.real());
}

}  // namespace

const OtherModel& Estimator::model() const {
  const std::scoped_lock lock(_loading);
  try {
    if (!_model) _model = open_other_model(name(), "qe", _settings, {{"text.form", "raw"}});
  } catch (const InputError& error) {
    throw InputError(cat(_settings.locate("decode.qe"), ": ", error.what()));
  }
  return _model;
}

std::vector<double> Estimator::quality(std::vector<std::string> sources,
                                       std::vector<std::string> translations) const {
  if (sources.empty()) return {};
  const records::Batch results =
      model()({{"source", std::move(sources)}, {"translation", std::move(translations)}});
  std::vector<double> qualities(results.size());
  for (std::size_t row = 0; row < results.size(); ++row) {
    const std::optional<double> hter = figure_in(results, row, "hter");
    const std::optional<double> quality = hter ? 1 - *hter : figure_in(results, row, "score");
    if (!quality) {
      throw InputError(cat(_settings.locate("decode.qe"), ": ", name(),
                           " gives neither HTER nor scores. Train it on those."));
    }
    qualities[row] = *quality;
  }
  return qualities;
}

}  // namespace zoo::nmt

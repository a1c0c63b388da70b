// The SDK's default behaviour. Destructors live here so that each interface's type is defined once, in the
// host.

#include <algorithm>
#include <stdexcept>

#include "zoo/dataset.h"
#include "zoo/family.h"
#include "zoo/metric.h"
#include "zoo/predictor.h"
#include "zoo/text.h"

namespace zoo {

Dataset::~Dataset() = default;
Family::~Family() = default;
ItemReader::~ItemReader() = default;
Metric::~Metric() = default;
Predictor::~Predictor() = default;
ResultWriter::~ResultWriter() = default;

double Dataset::cost(ExampleId /*example*/) const {
  return 1;
}

double Dataset::count(std::string_view unit, std::span<const ExampleId> examples) const {
  if (unit != "examples") {
    throw std::logic_error(cat("a loss is per ", unit, ", which its dataset cannot count"));
  }
  return static_cast<double>(examples.size());
}

std::string Dataset::locate(ExampleId example) const {
  return cat("example ", with_commas(example + 1));
}

void Family::check(const Context& /*context*/, const Inputs& /*train*/, Problems& /*problems*/) const {}

bool MetricSpec::suits(const std::vector<std::string>& outputs) const {
  return std::ranges::all_of(needs,
                             [&](const std::string& need) { return std::ranges::count(outputs, need) > 0; });
}

void Observations::add(std::string name, std::vector<double> values, std::size_t columns) {
  _outputs[std::move(name)] = {std::move(values), columns};
}

const Observations::Matrix& Observations::find(std::string_view name) const {
  const auto found = _outputs.find(name);
  if (found == _outputs.end()) {
    throw std::logic_error(cat("a metric needs ", name, ", which the task did not give"));
  }
  return found->second;
}

std::span<const double> Observations::values(std::string_view name) const {
  return find(name).values;
}

std::size_t Observations::columns(std::string_view name) const {
  return find(name).columns;
}

}  // namespace zoo

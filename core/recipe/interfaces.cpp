// The SDK's default behaviour. Destructors live here so that each interface's type is defined once, in the
// host.

#include <stdexcept>

#include "core/metrics/state.h"
#include "zoo/dataset.h"
#include "zoo/family.h"
#include "zoo/fine_tuning.h"
#include "zoo/half_precision.h"
#include "zoo/inference_importer.h"
#include "zoo/metric.h"
#include "zoo/predictor.h"
#include "zoo/preparer.h"
#include "zoo/provenance.h"
#include "zoo/text.h"

namespace zoo {

Dataset::~Dataset() = default;
Family::~Family() = default;
FineTuneGuard::~FineTuneGuard() = default;
HalfPrecision::~HalfPrecision() = default;
InferenceImporter::~InferenceImporter() = default;
ItemReader::~ItemReader() = default;
Metric::~Metric() = default;
Predictor::~Predictor() = default;
Preparer::~Preparer() = default;
ProvenanceUser::~ProvenanceUser() = default;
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

std::size_t Dataset::corpus(ExampleId /*example*/) const {
  return 0;
}

std::uint64_t Dataset::group(ExampleId example) const {
  return example;
}

std::uint64_t Dataset::content(ExampleId example) const {
  return example;
}

std::uint32_t Dataset::stratum(ExampleId /*example*/) const {
  return 0;
}

std::optional<double> Dataset::time(ExampleId /*example*/) const {
  return std::nullopt;
}

std::string Dataset::locate(ExampleId example) const {
  return cat("example ", with_commas(example + 1));
}

void Family::check(const Context& /*context*/, const Inputs& /*train*/, Problems& /*problems*/) const {}

std::optional<FirstStage> Family::first_stage(const Context& /*context*/) const {
  return std::nullopt;
}

std::vector<Candidate> Family::portfolio(const Context& /*context*/, const Assets& /*assets*/,
                                         std::size_t /*examples*/) const {
  return {};
}

std::unique_ptr<Task> Family::blend(const Context& /*context*/, const Assets& /*assets*/,
                                    const std::vector<Member>& /*members*/) const {
  throw std::logic_error("a family that sets FamilySpec::blends must override Family::blend.");
}

void Family::import_settings(ForeignSettings& /*settings*/) const {}

void Family::export_examples(const Context& /*context*/, const Inputs& /*inputs*/,
                             const std::filesystem::path& /*output*/) const {
  throw InputError(cat("the ", spec().name, " family has no other format to write examples in."));
}

std::optional<GivenPredictions> Family::open_predictions(const Context& /*context*/, const Inputs& /*inputs*/,
                                                         const InputFile& /*file*/,
                                                         const std::function<Assets()>& /*assets*/) const {
  return std::nullopt;
}

Upgrade Family::upgrade_from(const std::string& /*plugin_version*/) const {
  return {};
}

std::unique_ptr<ResultWriter> Predictor::writer(const Destination& /*destination*/) {
  throw std::logic_error("a family needs a Predictor::writer, or else FamilySpec::results and usual_format");
}

std::string ResultWriter::describe(std::int64_t items) const {
  return count_of(items, "prediction");
}

std::unique_ptr<Scorer> Predictor::scorer(const Inputs& /*inputs*/) {
  return nullptr;
}

void Predictor::explain(const Corpus& /*corpus*/, const Explanation& /*explanation*/) {
  throw InputError("this model's family cannot explain its predictions.");
}

std::string Metric::signature() const {
  return "";
}

std::string CountingMetric::state() const {
  return packed<double>(counts);
}

void CountingMetric::merge(std::string_view other_state) {
  const std::vector<double> other = unpacked<double>(other_state);
  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += other.at(i);
}

void Observations::add(std::string name, std::vector<double> values, std::size_t columns) {
  _outputs[std::move(name)] = {std::move(values), columns};
}

void Observations::add(NamedTexts texts) {
  _texts.merge(texts);
}

std::span<const std::string> Observations::texts(std::string_view name) const {
  const auto found = _texts.find(name);
  if (found == _texts.end()) {
    throw std::logic_error(cat("a metric needs the text ", name, ", which the task did not give"));
  }
  return found->second;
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

bool ItemReader::skip() {
  std::optional<Item> item = next();
  const bool has_item = item.has_value();
  while (item && item->is_continued) item = next();
  return has_item;
}

std::unique_ptr<ItemReader> Predictor::open_with(const Corpus& corpus, const Fields& options) {
  if (!options.empty()) {
    throw InputError(cat("this model has no option ", quote(options.begin()->first), '.'));
  }
  return open(corpus);
}

}  // namespace zoo

#include "core/predict/inference.h"

#include <algorithm>
#include <set>

#include "core/base/version.h"
#include "core/io/checksum.h"
#include "core/model/resolve.h"
#include "core/predict/line_formats.h"
#include "core/recipe/inputs.h"
#include "core/records/formats.h"
#include "zoo/provenance.h"
#include "zoo/sources_format.h"
#include "zoo/text.h"

namespace zoo {
namespace {

/// A family's recorder, with the host's writer of a format behind it.
class RecordWriter : public ResultWriter {
 public:
  RecordWriter(Predictor& predictor, std::unique_ptr<records::Sink> sink)
      : _sink(std::move(sink)), _recorder(predictor.recorder(*_sink)) {}

  void write(const std::any& result) override {
    _recorder->write(result);
    if (_sink->batch.size() > 0) _sink->flush();
  }

  void finish() override {
    try {
      _recorder->finish();
    } catch (const PartialResult&) {
      _sink->finish();
      throw;
    }
    _sink->finish();
  }

  bool needs_all() const override { return _recorder->needs_all(); }
  std::string describe(std::int64_t items) const override { return _recorder->describe(items); }

 private:
  std::unique_ptr<records::Sink> _sink;
  std::unique_ptr<ResultWriter> _recorder;
};

/// A reader would keep only one of two.
void require_distinct_names(const records::Schema& results) {
  std::set<std::string> names;
  const auto add = [&](const std::string& name) {
    if (!names.insert(name).second) {
      throw InputError(
          cat("two columns of the results would be named ", quote(name), ". Rename the input's."));
    }
  };
  for (const records::Field& field : results) {
    add(field.name);
    if (field.flat_prefix.empty()) continue;
    for (const records::Field& member : field.children) add(field.flat_prefix + member.name);
  }
}

Provenance provenance_of(const Model& model) {
  Checksummer weights;
  for (const auto& [name, tensor] : model.tensors()) {
    const at::Tensor values = tensor.detach().cpu().contiguous();
    weights.add({static_cast<const char*>(values.const_data_ptr()), values.nbytes()});
  }
  return {version(), model.recipe().name, weights.result().xxh3};
}

}  // namespace

Schemas declared_schemas(const FamilySpec& family) {
  using records::Type;
  Schemas schemas{.results = family.results};
  for (const InputSpec& input : family.inputs) {
    if (!is_uploaded(input)) continue;
    Type type = input.upload == InputSpec::Upload::Bytes ? Type::Bytes : Type::Text;
    if (input.upload == InputSpec::Upload::Table) type = Type::Struct;
    schemas.inputs.push_back(
        {.name = input.name, .type = type, .is_optional = input.need != InputSpec::Need::Always});
  }
  return schemas;
}

Inference::Inference(const Model& model, const Fields& settings, OutputName output)
    : _family(model.recipe().family->spec), _output(std::move(output)), _schemas(declared_schemas(_family)) {
  std::optional<Settings> own;
  if (!settings.empty()) own = resolve_call(model.recipe(), settings);
  _predictor = model.task().predictor_for(
      {own ? *own : model.settings(), own.has_value(), _output.name, records::format_of(_output.extension)});
  if (auto* user = dynamic_cast<ProvenanceUser*>(_predictor.get())) {
    user->set_provenance(provenance_of(model));
  }
  _predictor->complete(_schemas);
  require_distinct_names(_schemas.results);
}

std::unique_ptr<ResultWriter> Inference::writer(std::ostream& out, const std::string& extension) const {
  std::string format = records::format_of(extension);
  if (!records::names_format(format) && !_family.usual_format.empty() &&
      std::ranges::count(_family.formats, format) == 0) {
    format = _family.usual_format;
    if (format == ".txt") {
      return std::make_unique<RecordWriter>(*_predictor, records::make_line_sink(out, _schemas.results));
    }
  }
  std::vector<std::string> known = records::formats_for(_schemas.results);
  const bool is_known = std::ranges::count(known, format) > 0;
  if (std::ranges::count(_family.formats, format) > 0 ||
      (!is_known && (!records::names_format(format) || format == _family.served_as))) {
    std::unique_ptr<ResultWriter> own = _predictor->writer({out, _output.name, format});
    // A predictor may leave one of the host's formats to the host.
    if (own || !is_known) return own;
  }
  if (is_known) {
    if (!has_records()) return reformat_lines(_family, *_predictor, {out, _output.name, format});
    return std::make_unique<RecordWriter>(*_predictor, records::open_sink(out, format, _schemas.results));
  }
  std::erase_if(known, [&](const std::string& one) { return std::ranges::count(_family.formats, one) > 0; });
  known.insert(known.begin(), _family.formats.begin(), _family.formats.end());
  std::erase(known, sources_format);
  throw InputError(cat("-o ", _output.name, ": the ", _family.name, " family cannot write ", format,
                       " files. Choose another ending, such as ", join(known), '.'));
}

Fields take_settings(Fields& options) {
  Fields settings;
  std::erase_if(options, [&](const auto& option) {
    return option.first.find('.') != std::string::npos && settings.insert(option).second;
  });
  for (const auto& [key, value] : settings) {
    const std::string name = key.substr(key.rfind('.') + 1);
    if (options.contains(name)) {
      throw InputError(cat(quote(name), " and ", quote(key), " say the same thing. Keep one."));
    }
  }
  return settings;
}

std::size_t batch_size_of(const Recipe& recipe) {
  return recipe.settings.optional_integer("batch-size").value_or(recipe.family->spec.batch_size);
}

}  // namespace zoo

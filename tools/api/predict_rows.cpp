#include <ATen/Parallel.h>
#include <c10/util/ScopeExit.h>

#include <algorithm>
#include <sstream>

#include "core/predict/inference.h"
#include "core/recipe/inputs.h"
#include "core/runtime/runtime.h"
#include "tools/api/predict.h"
#include "tools/api/uploads.h"
#include "zoo/text.h"

namespace zoo::api {
namespace {

using records::Type;
using Upload = InputSpec::Upload;

/// Each is an open file.
constexpr std::size_t files_at_once = 64;
/// So few rows of a table are done before another thread has woken.
constexpr std::size_t rows_for_one_thread = 8;

/// For a family that declares no results: each line that it writes is one.
const records::Schema schema_of_lines{{"prediction"}};

using ColumnsByInput = std::vector<std::pair<InputSpec, const records::Column*>>;

ColumnsByInput match_columns(const records::Batch& rows, const std::vector<InputSpec>& inputs) {
  std::vector<std::string> names;
  std::ranges::transform(inputs, std::back_inserter(names), &InputSpec::name);
  ColumnsByInput matched;
  Problems problems;
  for (const records::Column& column : rows.rows().children) {
    const std::string& name = column.field->name;
    const auto input = name == "input" ? inputs.begin() : std::ranges::find(inputs, name, &InputSpec::name);
    if (input == inputs.end()) {
      problems.add(cat("the column ", quote(name), " is not an input.", did_you_mean(name, names),
                       " These are: ", join(names), '.'));
    } else if (std::ranges::any_of(matched, [&](const auto& one) { return one.first.name == input->name; })) {
      problems.add(cat("the input ", quote(input->name), " is given twice."));
    } else {
      matched.emplace_back(*input, &column);
      const bool wants_bytes = input->upload == Upload::Bytes;
      if (column.field->type != (wants_bytes ? Type::Bytes : Type::Text) && column.size > 0) {
        problems.add(cat("the column ", quote(name), " must hold ",
                         wants_bytes ? "the bytes of a file in each row." : "text."));
      } else if (!column.nulls.empty()) {
        problems.add(cat("the column ", quote(name), " is null in row ",
                         std::ranges::find(column.nulls, true) - column.nulls.begin() + 1, '.'));
      }
    }
  }
  for (const InputSpec& input : inputs) {
    const bool is_given =
        std::ranges::any_of(matched, [&](const auto& one) { return one.first.name == input.name; });
    if (!is_given && (input.need == InputSpec::Need::Always || matched.empty())) {
      problems.add(cat("the input ", quote(input.name), " is missing."));
    }
  }
  problems.raise();
  return matched;
}

Uploads uploads_of(const Model& model, const ColumnsByInput& columns, std::size_t begin, std::size_t end) {
  Uploads uploads(model);
  for (const auto& [input, column] : columns) {
    if (input.upload == Upload::Bytes) {
      uploads.add(input.name, column->text(begin), cat(input.name, '-', begin + 1));
      continue;
    }
    std::string lines;
    for (std::size_t row = begin; row < end; ++row) add_line(lines, column->text(row));
    uploads.add(input.name, lines, input.name);
  }
  return uploads;
}

/// Calls `run` with some corpora at a time.
void for_corpora(const Model& model, const records::Schema& fields,
                 const std::shared_ptr<const records::Batch>& rows,
                 const std::function<void(std::span<const Uploads>)>& run) {
  std::vector<InputSpec> inputs = uploadable_inputs(model.recipe().family->spec);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!fields.at(i).is_optional) inputs[i].need = InputSpec::Need::Always;
  }
  if (inputs.empty()) throw InputError("this model has no input that a call could bring.");
  std::vector<Uploads> corpora;
  if (inputs[0].upload == Upload::Table) {
    corpora.emplace_back(model).add(inputs[0].name, rows);
    run(corpora);
    return;
  }

  const ColumnsByInput columns = match_columns(*rows, inputs);
  const bool is_file_a_row =
      std::ranges::any_of(columns, [](const auto& one) { return one.first.upload == Upload::Bytes; });
  const std::size_t step = is_file_a_row ? 1 : rows->size();
  for (std::size_t begin = 0; begin < rows->size(); begin += step) {
    corpora.push_back(uploads_of(model, columns, begin, begin + step));
    if (corpora.size() == files_at_once || begin + step == rows->size()) run(std::exchange(corpora, {}));
  }
}

/// Collects the results of what `run` puts through the pipeline.
PredictedRecords record(const Model& model, const Fields& settings,
                        const std::function<std::optional<PartialResult>(const Inference&, Pipeline&)>& run) {
  const ModelScope scope(model);
  const Inference inference(model, settings);
  records::Sink sink(inference.has_records() ? inference.schemas().results : schema_of_lines);
  std::stringstream lines;
  const std::unique_ptr<ResultWriter> writer =
      inference.has_records() ? inference.predictor().recorder(sink) : inference.writer(lines);
  Pipeline pipeline(model, inference.predictor(), batch_size_of(model.recipe()), *writer);
  std::optional<PartialResult> shortfall = run(inference, pipeline);
  for (std::string line; std::getline(lines, line);) sink.add({line});
  return {std::move(sink.batch), std::move(shortfall)};
}

}  // namespace

Schemas row_schemas(const Model& model) {
  const ModelScope scope(model);
  Schemas schemas = Inference(model).schemas();
  if (!schemas.inputs.empty() && schemas.inputs[0].type == Type::Struct) {
    schemas.inputs = records::Schema(schemas.inputs[0].children);
  }
  if (schemas.results.empty()) schemas.results = schema_of_lines;
  return schemas;
}

PredictedRecords predict(const Model& model) {
  const Inputs inputs = inputs_to_read(model.recipe());
  return record(model, {}, [&](const Inference& /*inference*/, Pipeline& pipeline) {
    return pipeline.run(inputs).shortfall;
  });
}

PredictedRecords predict(const Model& model, const RowStream& next_part, Fields options) {
  return record(model, take_settings(options), [&](const Inference& inference, Pipeline& pipeline) {
    Predictor& predictor = inference.predictor();
    std::vector<std::unique_ptr<ItemReader>> readers;
    const records::Schema& inputs = inference.schemas().inputs;
    const bool is_table = !inputs.empty() && inputs[0].type == Type::Struct;
    bool has_rows = false;
    while (const std::shared_ptr<const records::Batch> rows = next_part()) {
      const bool is_serial = is_table && rows->size() <= rows_for_one_thread;
      if (is_serial) keep_thread_serial();
      const auto restore_threads = c10::make_scope_exit([&] {
        if (is_serial) at::init_num_threads();
      });
      for_corpora(model, inputs, rows, [&](std::span<const Uploads> corpora) {
        readers.clear();
        for (const Uploads& uploads : corpora) {
          readers.push_back(predictor.open_with(uploads.corpus(), options));
          if (!predictor.mixes_readers()) pipeline.run(std::span(readers).last(1));
        }
        if (predictor.mixes_readers()) pipeline.run(readers);
      });
      has_rows = has_rows || rows->size() > 0;
      if (const auto first = options.find("first_row"); first != options.end() && rows->size() > 0) {
        first->second = std::to_string(std::stoull(first->second) + rows->size());
      }
    }
    return has_rows ? pipeline.finish().shortfall : std::nullopt;
  });
}

}  // namespace zoo::api

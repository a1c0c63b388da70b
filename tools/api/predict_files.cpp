#include "core/base/format.h"
#include "core/io/atomic.h"
#include "core/predict/inference.h"
#include "core/predict/recipe_hash.h"
#include "core/predict/source_run.h"
#include "core/recipe/inputs.h"
#include "core/records/formats.h"
#include "core/runtime/runtime.h"
#include "tools/api/predict.h"
#include "zoo/file_name.h"
#include "zoo/log.h"
#include "zoo/sources_format.h"
#include "zoo/text.h"

namespace zoo::api {
namespace {

OutputName output_name(const fs::path& path, bool as_json, const std::vector<std::string>& own_formats = {}) {
  const fs::path name = name_without_gz(path);
  const std::string ending = name.extension();
  const auto is_ending = [&](const std::string& format) { return fold(format) == fold(ending); };
  const bool names_format = records::names_format(ending) || std::ranges::any_of(own_formats, is_ending);
  return {path == "-" ? "" : name, as_json && !names_format ? ".jsonl" : ending};
}

/// Any other would get the usual format, as a file's name does.
std::string known_ending(const std::string& ending, const FamilySpec& family) {
  const auto is_ending = [&](const std::string& format) { return fold(format) == fold(ending); };
  if (ending == ".txt" || records::names_format(ending) || std::ranges::any_of(family.formats, is_ending)) {
    return ending;
  }
  throw InputError(cat("--format: the ", family.name, " family cannot write ", quote(ending), '.'));
}

Destination destination_of(AtomicFile& file, const fs::path& path, bool as_json) {
  auto [name, extension] = output_name(path, as_json);
  return {file.stream(), std::move(name), std::move(extension)};
}

void report_made(const ResultWriter& writer, const Predicted& predicted, const Stopwatch& watch) {
  inform("Made ", writer.describe(predicted.items), " in ", format_duration(watch.seconds()), " on ",
         describe_runtime());
}

/// A folder stands for a file of the family's first format for each source.
fs::path with_pattern_for_folder(const PredictionOutput& output, const FamilySpec& family) {
  std::error_code ignored;
  const fs::path& path = output.path;
  const bool is_folder = path != "-" && (path.native().ends_with('/') || fs::is_directory(path, ignored));
  if (!is_folder) return path;
  return path / ("*" + (output.as_json || family.formats.empty() ? ".jsonl" : family.formats.front()));
}

bool is_table_file(const fs::path& path, const std::string& format) {
  std::error_code ignored;
  return Framing::is_table(format) && path != "-" && !fs::is_other(path, ignored) &&
         !fs::equivalent(path, "/dev/stdout", ignored);
}

/// Nothing unless the output is a folder, or a table that is worth resuming.
std::optional<Predicted> predict_by_source(const Model& model, const Inference& inference,
                                           const Inputs& inputs, const SourceRequest& request) {
  const bool is_folder = is_output_pattern(request.output);
  auto* predictor = dynamic_cast<SourcePredictor*>(&inference.predictor());
  if (predictor == nullptr || first_pipe(inputs)) return std::nullopt;
  // There, a JSON file may be no table.
  const bool keeps_formats = std::ranges::count(model.recipe().family->spec.formats, sources_format) > 0;
  if (!is_folder && (keeps_formats || !is_table_file(request.output, request.format))) return std::nullopt;

  const Stopwatch watch;
  const Ledger ledger;
  SourceRun run(*predictor, inputs, request);
  Pipeline pipeline(model, *predictor, batch_size_of(model.recipe()), run);
  if (run.list() == 1 && !is_folder && request.earlier == Earlier::Reuse) return std::nullopt;
  const std::unique_ptr<ItemReader> reader = run.begin(inference.writer(run.stream()));
  pipeline.run(std::span(&reader, 1));
  Predicted predicted = pipeline.finish();
  predicted.inputs = account_for(inputs, ledger, "input", predicted.items, "items");
  report_made(run, predicted, watch);
  return predicted;
}

Predicted predict_to_file(const Model& model, const Inference& inference, Inputs inputs,
                          const PredictionOutput& output) {
  if (is_output_pattern(output.path)) {
    throw InputError(cat("-o ", printable(output.path.native()), ": a file for each input needs inputs that ",
                         "are files, such as recordings or documents, and no pipe. Name one file to write."));
  }
  if (output.earlier != Earlier::Reuse) {
    throw InputError(cat(output.earlier == Earlier::Resume ? "--resume" : "--overwrite",
                         ": has no effect here. ",
                         "It is for files such as recordings, with a folder or a table's file as -o."));
  }
  AtomicFile file(output.path);
  PipeCopies pipes(model.recipe().context().cache_dir);
  if (output.shard.count > 1) inputs = pipes.replace_pipes(inputs);

  const Stopwatch watch;
  const std::unique_ptr<ResultWriter> writer = inference.writer(file.stream());
  Predicted predicted =
      Pipeline(model, inference.predictor(), batch_size_of(model.recipe()), *writer, &file.stream())
          .run(inputs, output.shard);
  file.commit();
  if (output.path != "-" && fs::is_regular_file(output.path)) writer->published(output.path);
  report_made(*writer, predicted, watch);
  return predicted;
}

}  // namespace

Predicted predict(Runtime& runtime, const SavedModel& saved, const PredictionOutput& output) {
  const std::shared_ptr<const Model> model = load_model(runtime, saved);
  const Inputs inputs = inputs_to_read(model->recipe());
  const fs::path path = with_pattern_for_folder(output, model->recipe().family->spec);
  OutputName name = output_name(path, output.as_json, model->recipe().family->spec.formats);
  if (path == "-" && !output.ending.empty()) {
    name.extension = known_ending(output.ending, model->recipe().family->spec);
  }
  const ModelScope scope(*model);
  const Inference inference(*model, {}, name);
  const SourceRequest request{path, records::format_of(name.extension), recipe_hash(saved), output.earlier,
                              output.shard};
  if (auto predicted = predict_by_source(*model, inference, inputs, request)) return *std::move(predicted);
  return predict_to_file(*model, inference, inputs, output);
}

void explain(const Model& model, const ExplanationFiles& files, bool as_json) {
  const auto& [report_path, details, picture] = files;
  const Inputs inputs = inputs_to_read(model.recipe());
  if (inputs.size() != 1) throw InputError("zoo explain takes one set of inputs.");

  AtomicFile report(report_path);
  std::optional<AtomicFile> file;
  std::optional<Destination> for_details;
  if (!details.empty()) for_details.emplace(destination_of(file.emplace(details), details, false));

  const ModelScope scope(model);
  model.task().predictor()->explain(
      inputs[0], {destination_of(report, report_path, as_json), for_details ? &*for_details : nullptr,
                  picture, batch_size_of(model.recipe())});
  if (file) file->commit();
  report.commit();
}

}  // namespace zoo::api

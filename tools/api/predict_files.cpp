#include "core/base/format.h"
#include "core/io/atomic.h"
#include "core/predict/inference.h"
#include "core/recipe/inputs.h"
#include "core/records/formats.h"
#include "core/runtime/runtime.h"
#include "tools/api/predict.h"
#include "zoo/log.h"

namespace zoo::api {
namespace {

OutputName output_name(const fs::path& path, bool as_json) {
  const fs::path name = path.extension() == ".gz" ? path.stem() : path.filename();
  return {path == "-" ? "" : name,
          as_json && !records::names_format(name.extension()) ? ".jsonl" : name.extension()};
}

Destination destination_of(AtomicFile& file, const fs::path& path, bool as_json) {
  auto [name, extension] = output_name(path, as_json);
  return {file.stream(), std::move(name), std::move(extension)};
}

}  // namespace

Predicted predict(const Model& model, const fs::path& output, bool as_json, const Shard& shard) {
  const Recipe& recipe = model.recipe();
  Inputs inputs = inputs_to_read(recipe);
  PipeCopies pipes(recipe.context().cache_dir);
  if (shard.count > 1) inputs = pipes.replace_pipes(inputs);

  AtomicFile file(output);
  const ModelScope scope(model);
  const Stopwatch watch;
  const Inference inference(model, {}, output_name(output, as_json));
  const std::unique_ptr<ResultWriter> writer = inference.writer(file.stream());
  Predicted predicted = Pipeline(model, inference.predictor(), batch_size_of(recipe), *writer, &file.stream())
                            .run(inputs, shard);
  file.commit();
  if (output != "-" && fs::is_regular_file(output)) writer->published(output);
  inform("Made ", writer->describe(predicted.items), " in ", format_duration(watch.seconds()), " on ",
         describe_runtime());
  return predicted;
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

#include "core/predict/other_model.h"

#include <memory>
#include <utility>
#include <vector>

#include "core/base/session.h"
#include "core/io/files.h"
#include "core/predict/inference.h"
#include "core/predict/window.h"
#include "core/recipe/inputs.h"
#include "zoo/other_model.h"
#include "zoo/text.h"

namespace zoo {
namespace {

ModelFinder& model_finder() {
  static ModelFinder finder;
  return finder;
}

Assignments shared_flags(const Settings& own) {
  Assignments flags;
  for (const char* key : {"device", "precision", "encoding", "cache-dir"}) {
    if (!own.has(key)) continue;
    flags.push_back({.key = key, .values = {own.text(key)}, .origin = {Origin::Kind::Saved, "this command"}});
  }
  return flags;
}

std::vector<Item> items_of(Predictor& predictor, const NamedTexts& lines) {
  std::vector<File> files;
  files.reserve(lines.size());
  Corpus corpus;
  for (const auto& [input, texts] : lines) {
    std::string content;
    for (const std::string& text : texts) add_line(content, text);
    const File& file = files.emplace_back(File::in_memory(input));
    file.write(content);
    corpus[input] = {file.reopening_path(), input, /*is_upload=*/true};
  }
  std::vector<Item> items;
  const std::unique_ptr<ItemReader> reader = predictor.open(corpus);
  while (std::optional<Item> item = reader->next()) items.push_back(*std::move(item));
  return items;
}

records::Batch predict_lines(const Model& model, const Fields& settings, const NamedTexts& lines) {
  const Inference inference(model, settings);
  Predictor& predictor = inference.predictor();
  // Reading and writing, which count and log, have a session of their own. The work is the caller's to
  // cancel.
  Session aside;
  aside.listener = [](const Event& /*event*/) {};
  std::vector<Item> items;
  {
    const Session::Scope scope(aside);
    items = items_of(predictor, lines);
  }
  Splitter splitter(model.recipe().name);
  const std::vector<std::any> results = predict_window(
      predictor, std::move(items), predictor.plan_batches(batch_size_of(model.recipe())), splitter);

  const Session::Scope scope(aside);
  records::Sink sink(inference.schemas().results);
  const std::unique_ptr<ResultWriter> recorder = predictor.recorder(sink);
  for (const std::any& result : results) recorder->write(result);
  recorder->finish();
  return std::move(sink.batch);
}

}  // namespace

void offer_models(ModelFinder finder) {
  model_finder() = std::move(finder);
}

OtherModel open_other_model(const std::string& model, const std::string& family, const Settings& own,
                            const SettingValues& values) {
  const SavedModel saved = model_finder()(model, shared_flags(own));
  if (const std::string& found = saved.recipe.family->spec.name; found != family) {
    throw InputError(cat(model, " is a model of the ", found, " family, not of ", family, '.'));
  }
  const auto loaded = std::make_shared<const Model>(Model::for_inference(saved));
  const Fields settings(values.begin(), values.end());
  const Inference refuses_now_if_ever(*loaded, settings);
  return [loaded, settings](const NamedTexts& lines) { return predict_lines(*loaded, settings, lines); };
}

}  // namespace zoo

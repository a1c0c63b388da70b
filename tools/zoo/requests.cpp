#include "tools/zoo/requests.h"

namespace zoo::cli {

api::ModelRequest model_request(const Arguments& arguments) {
  if (arguments.plain.empty()) arguments.require_words(1, SIZE_MAX);
  api::ModelRequest request{arguments.plain[0], {}, arguments.values("ensemble"), arguments.problems};
  for (const std::string& file : arguments.values("config")) {
    request.settings.push_back(read_assignments(file, Origin::Kind::File, request.problems));
  }
  Assignments& flags = request.settings.emplace_back();
  for (const std::string& input : std::span(arguments.plain).subspan(1)) {
    flags.push_back({.key = "input", .values = {input}, .origin = {Origin::Kind::Flag, "input"}});
  }
  flags.insert(flags.end(), arguments.settings.begin(), arguments.settings.end());
  return request;
}

api::TrainRequest train_request(const Arguments& arguments) {
  return {.words = arguments.plain,
          .settings = arguments.settings,
          .run = arguments.value("output"),
          .resume_from = arguments.value("resume-from"),
          .resumes = arguments.has("resume"),
          .overwrites = arguments.has("overwrite"),
          .uses_demo = arguments.has("demo"),
          .profiles = arguments.has("profile"),
          .problems = arguments.problems};
}

std::shared_ptr<const Model> load_named_model(const Arguments& arguments, api::Runtime& runtime, Use use) {
  return api::load_model(runtime, api::find_model(runtime, model_request(arguments), use));
}

}  // namespace zoo::cli

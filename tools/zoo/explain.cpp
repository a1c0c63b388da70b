#include "tools/api/predict.h"
#include "tools/zoo/engine.h"
#include "tools/zoo/requests.h"
#include "zoo/text.h"

namespace zoo::cli {

int run_explain(const Arguments& arguments, api::Runtime& runtime) {
  api::ExplanationFiles files;
  for (const fs::path output : arguments.values("output")) {
    const std::string kind = fold(output.extension().native());
    if (kind == ".svg" || kind == ".pdf" || kind == ".jpg" || kind == ".jpeg") {
      throw InputError(cat("-o: cannot draw ", kind, ". Use .png."));
    }
    fs::path& role = kind == ".png" ? files.picture : files.details;
    if (!role.empty()) throw InputError("-o: give at most one .png file, and one other for the details.");
    role = output;
  }
  api::explain(*load_named_model(arguments, runtime, Use::Predict), files, arguments.has("json"));
  return 0;
}

}  // namespace zoo::cli

#pragma once

#include "core/base/json.h"
#include "registry/catalogue.h"
#include "tools/zoo/arguments.h"

namespace zoo::cli {

// One per subcommand, each in the file of its name. They return the exit code.
int run_average(const Arguments& arguments, const Catalogue& catalogue);
int run_check(const Arguments& arguments, const Catalogue& catalogue);
int run_complete(const Arguments& arguments, const Catalogue& catalogue);
int run_doctor(const Arguments& arguments, const Catalogue& catalogue);
int run_eval(const Arguments& arguments, const Catalogue& catalogue);
int run_explain(const Arguments& arguments, const Catalogue& catalogue);
int run_export(const Arguments& arguments, const Catalogue& catalogue);
int run_info(const Arguments& arguments, const Catalogue& catalogue);
int run_new_plugin(const Arguments& arguments, const Catalogue& catalogue);
int run_plugins(const Arguments& arguments, const Catalogue& catalogue);
int run_predict(const Arguments& arguments, const Catalogue& catalogue);
int run_report(const Arguments& arguments, const Catalogue& catalogue);
int run_serve(const Arguments& arguments, const Catalogue& catalogue);
int run_train(const Arguments& arguments, const Catalogue& catalogue);
int run_tune(const Arguments& arguments, const Catalogue& catalogue);

Json plugins_json(const Catalogue& catalogue);
std::string plugins_text(const Catalogue& catalogue);

}  // namespace zoo::cli

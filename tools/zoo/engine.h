#pragma once

#include "core/base/json.h"
#include "tools/api/runtime.h"
#include "tools/zoo/arguments.h"

namespace zoo::cli {

// One per subcommand, each in the file of its name, in predict.cpp or in sharing.cpp. They return the exit
// code.
int run_add(const Arguments& arguments, api::Runtime& runtime);
int run_align(const Arguments& arguments, api::Runtime& runtime);
int run_average(const Arguments& arguments, api::Runtime& runtime);
int run_card(const Arguments& arguments, api::Runtime& runtime);
int run_check(const Arguments& arguments, api::Runtime& runtime);
int run_compare(const Arguments& arguments, api::Runtime& runtime);
int run_complete(const Arguments& arguments, api::Runtime& runtime);
int run_doctor(const Arguments& arguments, api::Runtime& runtime);
int run_eval(const Arguments& arguments, api::Runtime& runtime);
int run_explain(const Arguments& arguments, api::Runtime& runtime);
int run_export(const Arguments& arguments, api::Runtime& runtime);
int run_info(const Arguments& arguments, api::Runtime& runtime);
int run_new_plugin(const Arguments& arguments, api::Runtime& runtime);
int run_pack(const Arguments& arguments, api::Runtime& runtime);
int run_predict(const Arguments& arguments, api::Runtime& runtime);
int run_prepare(const Arguments& arguments, api::Runtime& runtime);
int run_pull(const Arguments& arguments, api::Runtime& runtime);
int run_push(const Arguments& arguments, api::Runtime& runtime);
int run_remove(const Arguments& arguments, api::Runtime& runtime);
int run_report(const Arguments& arguments, api::Runtime& runtime);
int run_serve(const Arguments& arguments, api::Runtime& runtime);
int run_train(const Arguments& arguments, api::Runtime& runtime);
int run_tune(const Arguments& arguments, api::Runtime& runtime);
/// It chooses which plugins to load, so it takes no runtime.
int run_plugins(const Arguments& arguments);

Json plugins_json(const Catalogue& catalogue);
std::string plugins_text(const Catalogue& catalogue);

}  // namespace zoo::cli

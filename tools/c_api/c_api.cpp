#include "zoo/c_api.h"

#include <c10/util/ScopeExit.h>

#include <mutex>

#include "core/base/version.h"
#include "core/runtime/runtime.h"
#include "registry/inventory.h"
#include "tools/api/describe.h"
#include "tools/api/evaluate.h"
#include "tools/api/predict.h"
#include "tools/api/train.h"
#include "tools/api/uploads.h"
#include "tools/c_api/arrow.h"
#include "tools/c_api/metric.h"
#include "tools/c_api/options.h"
#include "zoo/log.h"
#include "zoo/outputs.h"
#include "zoo/text.h"

using namespace zoo;  // NOLINT(google-build-using-namespace)

// NOLINTBEGIN(readability-identifier-naming): C names them.
struct zoo_runtime {
  std::shared_ptr<api::Runtime> engine;
  Assignments defaults;  // Run-time flags, for each model and training.
};

struct zoo_model {
  std::shared_ptr<api::Runtime> engine;  // It holds the model's family.
  std::shared_ptr<const Model> model;
  Schemas schemas;
  std::string info;
  Checkpoint checkpoint;  // The folder that `info` names may be a temporary one.
};

/// Each call gets a fresh Session, so that no warning, account or output of one shows in the next.
struct zoo_session {
  zoo_runtime runtime;
  zoo_listener listener;
  void* context;
  std::string json;                      // What the last call handed out.
  std::optional<Extensions> extensions;  // With its own metrics, if it has any.

  std::mutex mutex;
  bool is_cancelled = false;
  Session* at_work = nullptr;
};
// NOLINTEND(readability-identifier-naming)

namespace {

thread_local std::string last_error;

template <typename T>
T& given(T* argument, const char* name) {
  if (argument == nullptr) throw InputError(cat("the argument '", name, "' is NULL."));
  return *argument;
}

zoo_status status_of(const std::exception& error) {
  if (dynamic_cast<const PartialResult*>(&error) != nullptr) return ZOO_PARTIAL;
  if (dynamic_cast<const InputError*>(&error) != nullptr) return ZOO_INVALID_INPUT;
  if (dynamic_cast<const Cancelled*>(&error) != nullptr) return ZOO_CANCELLED;
  const bool lacks_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
                            dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr;
  return lacks_memory ? ZOO_OUT_OF_MEMORY : ZOO_FAILED;
}

/// No exception may reach C.
template <typename Work>
zoo_status guarded(const Work& work) noexcept {  // NOLINT(bugprone-exception-escape)
  try {
    work();
    last_error.clear();
    return ZOO_OK;
  } catch (const std::exception& error) {
    last_error = message_of(error);
    return status_of(error);
  } catch (...) {
    last_error = "a plugin threw something that is not an exception.";
    return ZOO_FAILED;
  }
}

void tell(zoo_session& handle, const Event& event) {
  std::vector<const char*> names;
  std::vector<double> figures;
  for (const auto& [name, value] : event.figures) {
    names.push_back(name.c_str());
    figures.push_back(value);
  }
  const zoo_event plain{static_cast<zoo_event_kind>(event.kind),
                        event.text.c_str(),
                        event.done,
                        event.step,
                        names.size(),
                        names.data(),
                        figures.data()};
  if (handle.listener(&plain, handle.context) != 0) zoo_session_cancel(&handle);
}

template <typename Work>
zoo_status in_session(zoo_session* pointer, const Work& work) {
  return guarded([&] {
    zoo_session& handle = given(pointer, "session");
    Session session;
    if (handle.listener != nullptr) session.listener = [&](const Event& event) { tell(handle, event); };
    {
      const std::scoped_lock lock(handle.mutex);
      if (handle.is_cancelled) throw Cancelled();
      if (handle.at_work != nullptr) {
        throw InputError("the session is in another call. Open one for each thread.");
      }
      handle.at_work = &session;
    }
    const auto leave = c10::make_scope_exit([&] {
      const std::scoped_lock lock(handle.mutex);
      handle.at_work = nullptr;
    });
    const Session::Scope scope(session);
    work(handle);
  });
}

const Extensions* extensions_of(const zoo_session& handle) {
  return handle.extensions ? &*handle.extensions : nullptr;
}

/// `work` gives the JSON.
template <typename Work>
zoo_status answer_in_json(zoo_session* session, const char** json, const Work& work) {
  if (json != nullptr) *json = "";
  return in_session(session, [&](zoo_session& handle) {
    const char*& answer = given(json, "json");
    handle.json = to_text(work(handle));
    answer = handle.json.c_str();
  });
}

/// `work` gives api::PredictedRecords, or nothing if they went elsewhere.
template <typename Work>
zoo_status answer_in_rows(zoo_session* session, ArrowSchema* results_schema, ArrowArray* results,
                          const Work& work) {
  if (results_schema != nullptr) results_schema->release = nullptr;
  if (results != nullptr) results->release = nullptr;
  return in_session(session, [&](const zoo_session& handle) {
    given(results_schema, "results_schema");
    given(results, "results");
    std::optional<api::PredictedRecords> predicted = work(handle);
    if (!predicted) return;
    c_api::export_schema(predicted->results.schema(), *results_schema);
    c_api::export_rows(std::move(predicted->results), *results);
    if (predicted->shortfall) throw PartialResult(*predicted->shortfall);
  });
}

/// For one call on files.
SavedModel find_for(Use use, const zoo_session& handle, const char* name, c_api::Options& options) {
  api::ModelRequest request{.model = &given(name, "name"),
                            .ensemble = options.take_all("ensemble"),
                            .extensions = extensions_of(handle)};
  request.settings = {options.settings_over(handle.runtime.defaults)};
  return api::find_model(*handle.runtime.engine, request, use);
}

std::shared_ptr<const Model> load_for(Use use, const zoo_session& handle, const char* name,
                                      c_api::Options& options) {
  return api::load_model(*handle.runtime.engine, find_for(use, handle, name, options));
}

/// Empty if the option is not given.
fs::path take_output(c_api::Options& options, const std::string& key) {
  const std::optional<std::string> file = options.take(key);
  if (file) declare_output(*file);
  return file.value_or("");
}

}  // namespace

const char* zoo_last_error() {
  return last_error.c_str();
}

const char* zoo_version() {
  return version();
}

zoo_status zoo_runtime_open(const char* const* options, zoo_runtime** runtime) {
  return guarded([&] {
    given(runtime, "runtime") = nullptr;
    Session session;
    const Session::Scope scope(session);
    c_api::Options own(options);
    const auto engine = std::make_shared<api::Runtime>(
        api::Runtime::Options{own.take_all("plugin-dir"), own.take_switch("try-plugins")});
    for (const PluginReport& plugin : engine->catalogue().plugins()) {
      if (!plugin.refusal.empty()) warn("refused ", plugin.file.native(), ": ", plugin.refusal);
    }

    Problems problems;
    SettingsBuilder builder(runtime_flags(), problems);
    builder.apply(own.settings());
    const Settings flags = builder.finish();
    check_runtime_flags(flags, problems);
    problems.raise();
    engine->start(flags);
    for (const char* shared : {"threads", "memory"}) own.take_all(shared);
    *runtime = new zoo_runtime{engine, own.settings()};
  });
}

void zoo_runtime_close(zoo_runtime* runtime) {
  delete runtime;
}

zoo_status zoo_session_open(zoo_runtime* runtime, zoo_listener listener, void* context,
                            zoo_session** session) {
  return guarded([&] {
    given(session, "session") = nullptr;
    *session = new zoo_session{given(runtime, "runtime"), listener, context};
  });
}

void zoo_session_close(zoo_session* session) {
  delete session;
}

void zoo_session_cancel(zoo_session* session) {
  if (session == nullptr) return;
  const std::scoped_lock lock(session->mutex);
  session->is_cancelled = true;
  if (session->at_work != nullptr) session->at_work->cancel();
}

zoo_status zoo_list(zoo_session* session, const char** json) {
  return answer_in_json(session, json, [](const zoo_session& handle) {
    return Json(take_inventory(handle.runtime.engine->catalogue().whole_listing()));
  });
}

zoo_status zoo_info(zoo_session* session, const char* name, const char** json) {
  return answer_in_json(session, json, [&](const zoo_session& handle) {
    return api::describe(*handle.runtime.engine, &given(name, "name")).json;
  });
}

zoo_status zoo_session_add_metric(zoo_session* session, const zoo_metric* metric) {
  return in_session(session, [&](zoo_session& handle) {
    MetricSpec spec = c_api::import_metric(given(metric, "metric"));
    if (!handle.extensions) handle.extensions = handle.runtime.engine->catalogue().extensions();
    std::vector<MetricSpec>& metrics = handle.extensions->metrics;
    if (spec.name == "loss" || std::ranges::count(metrics, spec.name, &MetricSpec::name) > 0) {
      throw InputError(cat("there is already a metric named ", quote(spec.name), ". Choose another name."));
    }
    metrics.push_back(std::move(spec));
  });
}

zoo_status zoo_model_open(zoo_session* session, const char* name, const char* const* options,
                          zoo_model** model) {
  if (model != nullptr) *model = nullptr;
  return in_session(session, [&](const zoo_session& handle) {
    given(model, "model");
    c_api::Options own(options);
    api::ModelRequest request{.model = &given(name, "name"), .ensemble = own.take_all("ensemble")};
    Assignments defaults = handle.runtime.defaults;
    std::erase_if(defaults,
                  [](const Assignment& usual) { return usual.key == "encoding"; });  // Arrays have none.
    request.settings = {own.settings_over(defaults)};

    api::Runtime& engine = *handle.runtime.engine;
    const SavedModel saved = api::find_model(engine, request, Use::Serve);
    const std::shared_ptr<const Model> loaded = api::load_model(engine, saved);
    const api::ModelScope scope(*loaded);
    api::check_for_calls(*loaded);
    const Schemas schemas = api::row_schemas(*loaded);
    *model = new zoo_model{handle.runtime.engine, loaded, schemas, to_text(api::describe(saved, schemas)),
                           saved.checkpoint};
  });
}

void zoo_model_close(zoo_model* model) {
  delete model;
}

zoo_status zoo_model_schemas(const zoo_model* model, ArrowSchema* inputs, ArrowSchema* results) {
  return guarded([&] {
    const Schemas& schemas = given(model, "model").schemas;
    if (inputs != nullptr) c_api::export_schema(schemas.inputs, *inputs);
    if (results != nullptr) c_api::export_schema(schemas.results, *results);
  });
}

const char* zoo_model_info(const zoo_model* model) {
  return model != nullptr ? model->info.c_str() : "";
}

zoo_status zoo_predict(zoo_session* session, const zoo_model* model, const ArrowSchema* schema,
                       const ArrowArray* rows, const char* const* options, ArrowSchema* results_schema,
                       ArrowArray* results) {
  return answer_in_rows(session, results_schema, results, [&](const zoo_session& /*handle*/) {
    const Model& loaded = *given(model, "model").model;
    auto only = c_api::import_rows(given(schema, "schema"), given(rows, "rows"));
    return api::predict(
        loaded, [&] { return std::exchange(only, nullptr); }, c_api::Options(options).fields());
  });
}

zoo_status zoo_predict_stream(zoo_session* session, const zoo_model* model, ArrowArrayStream* rows,
                              const char* const* options, ArrowSchema* results_schema, ArrowArray* results) {
  return answer_in_rows(session, results_schema, results, [&](const zoo_session& /*handle*/) {
    ArrowArrayStream& stream = given(rows, "rows");
    return api::predict(
        *given(model, "model").model, [&] { return c_api::import_next_rows(stream); },
        c_api::Options(options).fields());
  });
}

zoo_status zoo_predict_files(zoo_session* session, const char* name, const char* const* options,
                             ArrowSchema* results_schema, ArrowArray* results) {
  using Results = std::optional<api::PredictedRecords>;
  return answer_in_rows(session, results_schema, results, [&](const zoo_session& handle) -> Results {
    c_api::Options own(options);
    const fs::path output = take_output(own, "output");
    if (output.empty()) return api::predict(*load_for(Use::Predict, handle, name, own));
    const Predicted predicted =
        api::predict(*handle.runtime.engine, find_for(Use::Predict, handle, name, own), {output});
    if (predicted.shortfall) throw PartialResult(*predicted.shortfall);
    return std::nullopt;
  });
}

zoo_status zoo_evaluate(zoo_session* session, const char* name, const char* const* options,
                        const char** json) {
  return answer_in_json(session, json, [&](const zoo_session& handle) {
    c_api::Options own(options);
    const api::EvaluationResult result = api::evaluate(*load_for(Use::Evaluate, handle, name, own));
    Session::current().throw_if_cancelled();  // It would have left the scores out.
    return result.json();
  });
}

zoo_status zoo_explain(zoo_session* session, const char* name, const char* const* options) {
  return in_session(session, [&](const zoo_session& handle) {
    c_api::Options own(options);
    const api::ExplanationFiles files{take_output(own, "report"), take_output(own, "details"),
                                      take_output(own, "picture")};
    if (files.report.empty()) throw InputError("the option 'report' is missing: name a file.");
    api::explain(*load_for(Use::Predict, handle, name, own), files, /*as_json=*/false);
  });
}

zoo_status zoo_train(zoo_session* session, const char* name, const char* run, const char* const* options,
                     const char** summary) {
  if (summary != nullptr) *summary = "";
  return in_session(session, [&](zoo_session& handle) {
    c_api::Options own(options);
    api::TrainRequest request{.words = own.take_all("config"),
                              .run = &given(run, "run"),
                              .resume_from = own.take("resume-from"),
                              .resumes = own.take_switch("resume"),
                              .overwrites = own.take_switch("overwrite"),
                              .uses_demo = own.take_switch("demo"),
                              .extensions = extensions_of(handle)};
    if (name != nullptr) request.words.insert(request.words.begin(), name);
    request.settings = own.settings_over(handle.runtime.defaults);

    const RunSummary ended = api::train(*handle.runtime.engine, request);
    handle.json = to_text(ended.json());
    if (summary != nullptr) *summary = handle.json.c_str();
    if (ended.status == RunSummary::Status::Interrupted) throw Cancelled();
    if (ended.status == RunSummary::Status::Finished) return;
    if (ended.is_users_mistake) throw InputError(ended.reason);
    throw std::runtime_error(ended.reason);
  });
}

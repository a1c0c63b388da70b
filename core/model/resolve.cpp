#include "core/model/resolve.h"

#include <algorithm>
#include <set>

#include "core/device/device_choice.h"
#include "core/model/open_model.h"
#include "core/model/upgrade.h"
#include "core/model/weight_names.h"
#include "core/recipe/inputs.h"
#include "core/runtime/runtime.h"
#include "core/settings/builder.h"
#include "core/settings/declarations.h"
#include "core/settings/fold_settings.h"
#include "core/settings/value.h"
#include "zoo/text.h"
#include "zoo/text_encoder.h"

namespace zoo {
namespace {

Assignments saved_settings(const Checkpoint& model, const FamilyEntry& family,
                           std::initializer_list<Scope> left_out) {
  Problems problems;
  Assignments layer = parse_saved_settings(model.read(Checkpoint::settings_file),
                                           model.place() / Checkpoint::settings_file, problems);
  problems.raise();
  take_model_name(layer);
  upgrade_settings(family, model, layer);
  for (const Setting& setting : model_settings(family.spec)) {
    if (std::ranges::count(left_out, setting.scope) == 0) continue;
    std::erase_if(layer, [&](const Assignment& assignment) { return assignment.key == setting.key; });
  }
  return layer;
}

/// The architecture and assets of `trainer.init_from`, which only the users' layers can name.
std::optional<Assignments> parent_settings(const Recipe& recipe, const TrainingSources& sources,
                                           Problems& problems) {
  const FamilySpec& family = recipe.family->spec;
  Problems found_again_later;
  const Settings first_look =
      lay_for_training(family, sources.presets, sources.users, found_again_later).peek();
  const char* key = "trainer.init_from";
  if (!first_look.has(key) ||
      !explain_bad_path(first_look.entry(key).setting, first_look.text(key)).empty()) {
    return std::nullopt;
  }
  try {
    limit_memory(first_look);
    const Checkpoint parent = open_model(first_look.text(key), *recipe.extensions, cache_dir_of(first_look));
    const bool is_own = parent.manifest().family == family.name;
    if (parent.manifest().files.contains(TextEncoder::config_file) &&
        first_look.declares(EncoderSettings::key) && (!is_own || parent.is_imported())) {
      return Assignments();  // It lends its encoder, whose architecture is among the assets.
    }
    if (!is_own) {
      throw InputError(
          cat("that is a model of the ", parent.manifest().family, " family, not of ", family.name, '.'));
    }
    return saved_settings(parent, *recipe.family,
                          {Scope::Run, Scope::Training, Scope::Inference, Scope::Files});
  } catch (const InputError& error) {
    problems.add(cat(first_look.locate(key), ": ", error.what()));
    return std::nullopt;
  }
}

/// So that the run records the very model that it started from. `started` is that of a resumed run.
void pin_parent(SettingsBuilder& builder, const Extensions& extensions, const Settings* started) {
  const char* key = "trainer.init_from";
  const Settings given = builder.peek();
  if (!given.has(key)) return;
  const std::string& name = given.text(key);
  std::string pinned = name;
  if (started == nullptr) {
    Problems reported;  // By parent_settings.
    reported.attempt([&] { pinned = pin_if_stored(name, extensions); });
  } else if (const std::string before = started->has(key) ? started->text(key) : "";
             before.starts_with(name + '@') || before.starts_with(name + ":latest@") ||
             (name.find('@') != std::string::npos && before.starts_with(name))) {
    pinned = before;
  }
  if (pinned != name) builder.apply({{.key = key, .values = {pinned}, .origin = given.entry(key).origin}});
}

/// Adapters start from nothing and have few weights, so a rate for fine-tuning all would hardly move them.
Assignments lora_defaults(const FamilySpec& family, const TrainingSources& sources) {
  constexpr double rate_factor = 10;
  constexpr double highest_raised_rate = 0.001;
  Problems found_again_later;
  const Settings first_look =
      lay_for_training(family, sources.presets, sources.users, found_again_later).peek();
  const double rate = first_look.real("optimizer.lr");
  if (!first_look.has("trainer.lora") || rate >= highest_raised_rate) return {};
  return preset_assignments({{"optimizer.lr", cat(std::min(rate_factor * rate, highest_raised_rate))}},
                            "raised for trainer.lora");
}

/// Refuses changes to settings of the `fixed` scopes, and lists the others.
std::vector<std::string> compare(const Settings& before, const Settings& now,
                                 std::initializer_list<Scope> fixed, std::string_view reason,
                                 Problems& problems) {
  std::vector<std::string> changes;
  for (const Settings::Entry& entry : now.entries()) {
    const std::string& key = entry.setting.key;
    const Settings::Entry& old = before.entry(key);
    if (entry.setting.scope == Scope::Command || same_value(old, entry)) continue;
    // Such as the language that marks each training pair.
    const bool shapes_examples =
        entry.setting.scope == Scope::Inference && entry.setting.role == Setting::Role::Examples;
    if (std::ranges::count(fixed, shapes_examples ? Scope::Run : entry.setting.scope) > 0) {
      problems.add(
          cat(now.locate(key), ": cannot change from ", spell(old), " to ", spell(entry), ' ', reason));
    } else {
      changes.push_back(cat(key, ": ", spell(old), " -> ", spell(entry)));
    }
  }
  return changes;
}

/// Checks the names of metrics and losses; true if the loss is usable.
bool check_names(const Recipe& recipe, Problems& problems) {
  const Settings& settings = recipe.settings;
  const auto check_each = [&](const char* key, const auto& look_up) {
    bool all_known = true;
    for (const std::string& name : settings.declares(key) ? settings.list(key) : std::vector<std::string>()) {
      try {
        look_up(name);
      } catch (const InputError& error) {
        problems.add(cat(settings.locate(key), ": ", error.what()));
        all_known = false;
      }
    }
    return all_known;
  };
  const auto metric = [&](const std::string& name) {
    if (name != "loss") recipe.extensions->metric(name);
  };
  check_each("trainer.metrics", metric);
  check_each("trainer.monitor", metric);
  return check_each("trainer.loss", [&](const std::string& name) { recipe.extensions->loss(name); });
}

void check_limits(const Recipe& recipe, Problems& problems) {
  const auto batch = read_settings<BatchSettings>(recipe.settings, recipe.family->spec.cost_unit);
  if (batch.examples == 0 && !batch.cost) problems.add("trainer.batch_size: a batch needs a size.");
  const auto trainer = read_settings<TrainerSettings>(recipe.settings);
  if (trainer.max_steps || trainer.max_epochs || trainer.max_seconds) return;
  if (read_settings<ScheduleSettings>(recipe.settings).needs_end() || !trainer.patience) {
    problems.add(cat("the run has no end to plan for. Set one of ", join(limit_keys), '.'));
  }
}

void check_folds(const Recipe& recipe, Problems& problems) {
  const Settings& settings = recipe.settings;
  const auto folds = read_settings<FoldSettings>(settings);
  if (!folds.count) return;
  const Settings defaults = resolve_preset(recipe.family->spec, {});
  for (const char* key : {"data.holdout", "trainer.average", "trainer.save_every_steps", "trainer.keep_last",
                          "trainer.log_every"}) {
    // A run's own config.yaml lists them all.
    if (settings.entry(key).origin.is_users() && !same_value(settings.entry(key), defaults.entry(key))) {
      problems.add(settings.locate(key) + ": has no effect with trainer.folds.");
    }
  }
  if (settings.has("trainer.lora")) {
    problems.add(settings.locate("trainer.lora") +
                 ": cannot be used with trainer.folds. Leave one out; trainer.freeze works with folds.");
  }
  if (!folds.refits.value_or(true) && !recipe.family->spec.blends) {
    problems.add(cat(settings.locate("trainer.refit"), ": the ", recipe.family->spec.name,
                     " family cannot join the folds' models into one."));
  }
}

void check_training_data(const Recipe& recipe, const SettingsBuilder& builder, bool can_look,
                         Problems& problems) {
  const FamilySpec& family = recipe.family->spec;
  const Settings& settings = recipe.settings;
  bool is_given_wrongly = false;
  for (const Settings::Entry& entry : settings.entries()) {
    const std::string& key = entry.setting.key;
    if (entry.setting.role != Setting::Role::Input) continue;
    is_given_wrongly = is_given_wrongly || (builder.is_mistaken(key) && entry.values.empty());
    if (entry.origin.is_users()) continue;  // The builder has looked at those.
    for (const std::string& path : entry.values) {
      const std::string why = explain_bad_path(entry.setting, path);
      if (!why.empty()) {
        problems.add(cat(settings.locate(key), ": ", why, " If it has moved, give --", key, '.'));
      }
    }
  }
  if (!is_given_wrongly) {
    check_inputs(family, settings, "data.train", true, problems);
    if (!gather_inputs(family, settings, "data.valid").empty()) {
      check_inputs(family, settings, "data.valid", true, problems);
    }
  }

  Inputs readable = gather_inputs(family, settings, "data.train");
  const std::vector<double> weights = read_settings<DataSettings>(settings, family).corpus_weights;
  if (!weights.empty() && !readable.empty() && weights.size() != readable.size()) {
    problems.add(cat(settings.locate("data.weights"), ": ", count_of(std::ssize(weights), "weight"), " for ",
                     count_of(std::ssize(readable), "corpus", "corpora"), ". Give one for each."));
  }
  for (Corpus& corpus : readable) {
    std::erase_if(corpus, [](const auto& input) {
      return is_pipe(input.second) || !explain_bad_path(input.second.path).empty();
    });
  }
  std::erase_if(readable, [](const Corpus& corpus) { return corpus.empty(); });
  if (can_look) problems.attempt([&] { recipe.family->family->check(recipe.context(), readable, problems); });
}

std::string why_not_in_inference(const Setting& setting, Use use) {
  const bool is_about_examples = setting.role == Setting::Role::Examples;
  const bool shapes_examples =
      setting.scope == Scope::Assets || (is_about_examples && setting.scope == Scope::Run);
  const bool defines_task =
      setting.scope == Scope::Assets || (is_about_examples && setting.scope == Scope::Architecture);
  if ((use == Use::Export && shapes_examples) || (use == Use::Score && defines_task)) return "";
  const bool is_scoring = use == Use::Evaluate || use == Use::Score;
  if (setting.key == "seed" || (setting.key == "trainer.metrics" && is_scoring)) return "";
  if (setting.key == "trainer.batch_size") return "has no effect outside training. Use --batch-size.";
  if (setting.role == Setting::Role::Input) {
    return cat("has no effect outside training. Use --input.", split(setting.key, '.').back(), '.');
  }
  if (setting.scope == Scope::Architecture || setting.scope == Scope::Assets) {
    return "is part of the trained model and cannot change here.";
  }
  const bool is_for_training = setting.scope == Scope::Run || setting.scope == Scope::Training;
  return is_for_training ? "has no effect in this command." : "";
}

SettingsBuilder make_inference_builder(const FamilySpec& family, Use use, Problems& problems) {
  SettingsBuilder builder = make_builder(family, inference_flags(family), problems);
  for (const Setting& setting : model_settings(family)) {
    if (const std::string why = why_not_in_inference(setting, use); !why.empty()) {
      builder.refuse(setting.key, why);
    }
  }
  builder.alias("input", "input." + family.inputs.at(0).name);
  builder.alias("metrics", "trainer.metrics");
  if (use == Use::Serve) {
    builder.refuse("encoding",
                   "has no effect in zoo serve: an upload is UTF-8, or what its byte-order mark says.");
  }
  for (const InputSpec& input : family.inputs) {
    if (!builder.peek().declares(input.name)) builder.alias(input.name, "input." + input.name);
    if (use == Use::Serve && is_uploaded(input)) {
      builder.refuse("input." + input.name, "each request brings its own.");
    }
    if (use == Use::Serve && input.upload == InputSpec::Upload::Unused) {
      builder.refuse("input." + input.name, "no request could use it. Use zoo predict.");
    }
    if (is_label(input) && (use == Use::Predict || use == Use::Serve)) {
      builder.refuse("input." + input.name, "labels have no effect here. Use zoo eval.");
    }
  }
  return builder;
}

void check_cpu_bf16(const Recipe& recipe, Problems& problems) {
  const FamilySpec& family = recipe.family->spec;
  if (recipe.settings.text("precision") != "bf16" || family.has_cpu_bf16) return;
  Problems reported;  // By check_runtime_flags.
  reported.attempt([&] {
    if (choose_device(recipe.settings).back_end != nullptr) return;
    problems.add(
        cat(recipe.settings.locate("precision"), ": the ", family.name, " family has bf16 only on a GPU."));
  });
}

}  // namespace

std::vector<std::string> resolve_training(Recipe& recipe, const TrainingSources& sources,
                                          Problems& problems) {
  const FamilySpec& family = recipe.family->spec;
  std::vector<Assignments> base = sources.presets;
  std::optional<Assignments> parent;
  if (sources.resumed != nullptr) {
    base = {saved_settings(*sources.resumed, *recipe.family, {})};
  } else if (parent = parent_settings(recipe, sources, problems); parent) {
    base.insert(base.end(), {*parent, lora_defaults(family, sources)});
  }

  SettingsBuilder builder = lay_for_training(family, base, sources.users, problems);
  const Settings inherited = lay_for_training(family, base, {}, problems).peek();
  pin_parent(builder, *recipe.extensions, sources.resumed != nullptr ? &inherited : nullptr);
  recipe.settings = builder.finish();
  check_runtime_flags(recipe.settings, problems);
  check_cpu_bf16(recipe, problems);
  if (recipe.settings.text("precision") == "int8") {
    problems.add(recipe.settings.locate("precision") +
                 ": int8 cannot train. Give it to zoo predict, eval or serve.");
  }
  check_limits(recipe, problems);
  check_folds(recipe, problems);
  problems.attempt([&] { rate_groups(recipe.settings); });
  const bool has_usable_loss = check_names(recipe, problems);
  check_training_data(recipe, builder, has_usable_loss, problems);

  if (parent && !parent->empty()) {
    compare(inherited, recipe.settings, {Scope::Assets}, "when fine-tuning a model made with it.", problems);
  }
  if (sources.resumed == nullptr) return {};
  return compare(inherited, recipe.settings, {Scope::Architecture, Scope::Assets, Scope::Run},
                 "on --resume. Start a new run, with --trainer.init_from to keep the weights.", problems);
}

Recipe resolve_first_stage(const Recipe& recipe, const FirstStage& stage) {
  const Settings& settings = recipe.settings;
  SettingValues values = stage.values;
  const auto trainer = read_settings<TrainerSettings>(settings);
  if (trainer.max_seconds) values["trainer.max_time"] = cat(stage.time_share * *trainer.max_seconds, 's');
  if (trainer.max_steps) values["trainer.max_steps"] = std::to_string(*trainer.max_steps);
  std::set<std::string> kept{"seed"};
  for (const InputSpec& input : recipe.family->spec.inputs) kept.insert("data.train." + input.name);
  Assignments shared;
  for (const auto& [setting, own, origin] : settings.entries()) {
    const bool is_own = setting.scope == Scope::Run || setting.scope == Scope::Training;
    if (is_own && !kept.contains(setting.key)) continue;
    if (!own.empty() || setting.is_list) {
      shared.push_back({.key = setting.key,
                        .values = own,
                        .is_sequence = true,
                        .origin = {Origin::Kind::Saved, origin.place}});
    }
    if (own.empty() && !setting.is_list) values[setting.key] = setting.absent_word;
  }
  Problems problems;
  Recipe first{
      stage.name, recipe.family, recipe.extensions,
      lay_for_training(recipe.family->spec, {preset_assignments(values, stage.name), shared}, {}, problems)
          .finish()};
  problems.raise();
  return first;
}

bool may_differ_by_call(const FamilySpec& family, const Setting& setting) {
  if (setting.type == Setting::Type::Path) return false;  // A request names no file.
  const bool brings_file =
      uploads_table(family) ||
      std::ranges::count(family.inputs, InputSpec::Upload::Bytes, &InputSpec::upload) > 0;
  return setting.scope == Scope::Inference || (setting.scope == Scope::Files && brings_file);
}

Settings resolve_call(const Recipe& model, const Fields& given) {
  Problems problems;
  SettingsBuilder builder(model.settings, problems);
  for (const Settings::Entry& entry : model.settings.entries()) {
    if (!may_differ_by_call(model.family->spec, entry.setting)) {
      builder.refuse(entry.setting.key, "cannot differ from call to call.");
    }
  }
  Assignments own;
  for (const auto& [key, value] : given) {
    own.push_back({.key = key, .values = {value}, .origin = {Origin::Kind::File, "options"}});
  }
  builder.apply(own);
  Settings settings = builder.finish();
  problems.raise();
  return settings;
}

void resolve_untrained(Recipe& recipe, const Preset& preset, Use use, const std::vector<Assignments>& users,
                       Problems& problems) {
  SettingsBuilder builder = make_inference_builder(recipe.family->spec, use, problems);
  builder.refuse("batch-size", "has no effect in this command.");
  builder.apply(preset_assignments(preset.values, preset.name));
  for (const Assignments& layer : users) builder.apply(layer);
  recipe.settings = builder.finish();
  check_runtime_flags(recipe.settings, problems);
  check_names(recipe, problems);
  check_inputs(recipe.family->spec, recipe.settings, "input", use == Use::Score, problems);
}

void resolve_inference(Recipe& recipe, const Checkpoint& model, Use use,
                       const std::vector<Assignments>& users, Problems& problems) {
  const FamilySpec& family = recipe.family->spec;
  SettingsBuilder builder = make_inference_builder(family, use, problems);
  // Inspecting reads the files that the model was trained on, and no others.
  Assignments saved = use == Use::Inspect ? saved_settings(model, *recipe.family, {})
                                          : saved_settings(model, *recipe.family, {Scope::Files});
  // Predicting must not need the plugin that supplied a metric or loss for training.
  std::erase_if(saved, [&](const Assignment& assignment) {
    const bool scores = assignment.key == "trainer.metrics" || assignment.key == "trainer.loss";
    return use != Use::Inspect && (assignment.key == "trainer.monitor" || (scores && use != Use::Evaluate));
  });
  builder.apply(saved);
  for (const Assignments& layer : users) builder.apply(layer);
  recipe.settings = builder.finish();
  if (use == Use::Inspect) return;

  check_runtime_flags(recipe.settings, problems);
  check_cpu_bf16(recipe, problems);
  if (recipe.settings.text("precision") == "int8" && !family.has_int8) {
    problems.add(cat(recipe.settings.locate("precision"), ": the ", family.name, " family has no int8."));
  }
  check_names(recipe, problems);
  if (use != Use::Serve) check_inputs(family, recipe.settings, "input", use == Use::Evaluate, problems);
}

}  // namespace zoo

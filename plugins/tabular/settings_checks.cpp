#include "plugins/tabular/settings_checks.h"

#include <algorithm>

#include "plugins/tabular/decisions/request.h"
#include "plugins/tabular/settings.h"
#include "plugins/tabular/trees/objectives.h"
#include "zoo/text.h"

namespace zoo::tabular {
namespace {

using Keys = std::vector<std::string_view>;

/// A run's own config.yaml lists the defaults too.
bool is_chosen(const Settings::Entry& entry) {
  return !entry.values.empty() && entry.values[0] != entry.setting.default_value;
}

/// Refuses what the user has set among the keys that start so.
void refuse_keys(const Settings& settings, const Keys& starts, const Keys& spared, const char* why,
                 Problems& problems) {
  for (const Settings::Entry& entry : settings.entries()) {
    const std::string& key = entry.setting.key;
    const auto is_start = [&](std::string_view start) { return key.starts_with(start); };
    if (entry.origin.is_users() && is_chosen(entry) && std::ranges::any_of(starts, is_start) &&
        std::ranges::count(spared, key) == 0) {
      problems.add(cat(settings.locate(key), ": ", why));
    }
  }
}

void check_kind(const Context& context, NetworkKind kind, Problems& problems) {
  const Settings& settings = context.settings;
  if (kind != NetworkKind::TabNet && kind != NetworkKind::TabM) {
    refuse_keys(settings, {"model.num_emb_dim"}, {}, "only TabNet and TabM have such embeddings.", problems);
  }
  if (kind != NetworkKind::Trees && kind != NetworkKind::Auto) return;
  Keys idle{"optimizer.",     "trainer.batch_size", "trainer.accumulate", "trainer.ema",
            "trainer.freeze", "trainer.init_from",  "trainer.average"};
  if (kind == NetworkKind::Trees) {
    idle.emplace_back("trainer.epoch_size");
    refuse_keys(settings, idle, {"optimizer.lr", "optimizer.schedule", "optimizer.final_ratio"},
                "has no effect on trees.", problems);
    if (context.loss != nullptr && !trees_know(*context.loss)) {
      problems.add(
          cat(settings.locate("trainer.loss"), ": trees cannot be grown for ", context.loss->name, '.'));
    }
    return;
  }
  idle.insert(idle.end(),
              {"trainer.max_epochs", "trainer.epoch_size", "trainer.patience", "trainer.valid_every"});
  refuse_keys(settings, idle, {},
              "each member of tabular.auto has its own. To bound the work, give trainer.max_time.", problems);
  if (!settings.has("trainer.folds")) {
    problems.add(settings.locate("trainer.folds") +
                 ": an ensemble is selected on folds, so give their number.");
  }
}

}  // namespace

void check_settings(const Context& context, Problems& problems) {
  const Settings& settings = context.settings;
  const auto model = read_settings<ModelSettings>(settings);
  const auto refuse_no_layers = [&](const char* shared, const char* own) {
    problems.add(cat(settings.locate(own), ": this and ", shared, " cannot both be 0."));
  };
  if (model.tabnet.layers() == 0) refuse_no_layers("model.n_shared", "model.n_independent");
  if (model.shared_decoder_layers + model.own_decoder_layers == 0) {
    refuse_no_layers("model.n_shared_decoder", "model.n_indep_decoder");
  }
  if (read_settings<TableSettings>(settings).neutralised_share) {
    problems.add(settings.locate("predict.neutralise") +
                 ": has no effect in training. Give it to zoo predict.");
  }
  problems.attempt([&] { read_settings<TableSettings>(settings).explaining.refuse(); });
  problems.attempt([&] { const DecisionRequest checks_its_settings(settings); });
  check_kind(context, model.network, problems);
  if (settings.has("data.time") && settings.has(cat("data.valid.", table_input)) &&
      !settings.has("trainer.folds")) {
    problems.add(settings.locate("data.time") +
                 ": has no effect with data.valid, unless there are trainer.folds.");
  }
  if (!model.pretraining_ratio) return;
  if (model.network != NetworkKind::TabNet) {
    problems.add(settings.locate("model.network") + ": only TabNet can be pretrained.");
  }
  for (const char* key : {"trainer.loss", "data.class_weights", "data.row_weight"}) {
    if (settings.has(key)) problems.add(settings.locate(key) + ": has no effect in pretraining.");
  }
}

}  // namespace zoo::tabular

#include "plugins/tabular/settings.h"

#include "zoo/text.h"

namespace zoo::tabular {
namespace {

Setting names(const char* key, const char* help, Scope scope) {
  return Setting::text(key, "none", help).list().or_word("none").in(scope);
}

Setting column_name(const char* key, const char* help, Scope scope) {
  return Setting::text(key, "none", help).or_word("none").in(scope);
}

Setting size(const char* key, const char* value, const char* help, double least, double most) {
  return Setting::integer(key, value, help).at_least(least).at_most(most).in(Scope::Architecture);
}

std::vector<Setting> data_settings() {
  return {
      names("data.target", "The label column, or several: names or * patterns.", Scope::Architecture),
      Setting::choice("data.task", {"auto", "classification", "regression"}, "What to learn of the targets.")
          .in(Scope::Architecture),
      names("data.categorical", "Columns to read as categories: names or * patterns.", Scope::Assets),
      names("data.numeric", "Columns to read as numbers: names or * patterns.", Scope::Assets),
      names("data.ignore", "Columns to leave out: names or * patterns.", Scope::Assets),
      Setting::text("data.missing", "auto",
                    "What stands for a missing number, date or label, beside NA and the like.")
          .list()
          .or_word("auto")
          .in(Scope::Inference),
      Setting::choice("data.spelling", {"loose", "exact"},
                      "Whether labels and categories that differ only in letter case, blanks or a number's "
                      "spelling are one.")
          .in(Scope::Assets),
      Setting::text("data.positive", "auto",
                    "Of two classes, the one that f1 is about; auto is the rarer in training.")
          .list()
          .or_word("auto")
          .in(Scope::Inference),
      names("data.id", "Columns to copy into the predictions, and not to learn from.", Scope::Inference),
      column_name("data.group", "A column, such as an era, whose rows are held out and scored together.",
                  Scope::Inference),
      Setting::text("data.neutral", "all",
                    "Numeric columns that fnc and predict.neutralise take out: names or * patterns.")
          .list()
          .or_word("all")
          .in(Scope::Inference),
      column_name("data.row_weight", "A column with each training row's weight in the loss.", Scope::Run),
      names("data.class_weights", "The classes' weights in the loss: balanced, or a list of LABEL=WEIGHT.",
            Scope::Run),
      Setting::choice("data.separator", {"auto", "comma", "tab", "semicolon", "pipe", "space"},
                      "What divides cells.")
          .in(Scope::Files),
      Setting::choice("data.decimal", {"auto", "point", "comma"}, "The decimal mark.").in(Scope::Files),
      Setting::choice("data.dates", {"auto", "day_first", "month_first", "year_first"},
                      "How 01/02/03 is read.")
          .in(Scope::Files),
      Setting::real("predict.neutralise", "none",
                    "Share of the predictions' linear fit to data.neutral to take out, in each group.")
          .above(0)
          .at_most(1)
          .or_word("none")
          .in(Scope::Files),
  };
}

std::vector<Setting> tabnet_settings() {
  return {
      size("model.n_d", "8", "Width of each step's decision.", 1, 4096),
      size("model.n_a", "8", "Width of the attention's input.", 1, 4096),
      size("model.n_steps", "3", "Decision steps.", 1, 64),
      size("model.n_shared", "2", "GLU layers whose weights all steps share.", 0, 64),
      size("model.n_independent", "2", "GLU layers of each step's own.", 0, 64),
      Setting::real("model.gamma", "1.3", "How freely later steps reuse a feature; 1 is least.")
          .at_least(1)
          .at_most(3)
          .in(Scope::Architecture),
      Setting::choice("model.mask_type", {"sparsemax", "entmax"}, "How features are selected.")
          .in(Scope::Architecture),
      names("model.grouped_features", "Columns selected as one: each group is 'a+b' or 'soil_*'.",
            Scope::Architecture),
      Setting::integer("model.virtual_batch_size", "128", "Rows per ghost batch norm.").at_least(2),
      Setting::real("model.momentum", "0.02", "Weight of each ghost batch in the running statistics.")
          .above(0)
          .at_most(1),
      Setting::real("model.lambda_sparse", "0.001", "Weight of the masks' entropy in the loss.")
          .at_least(0)
          .only_with("model.pretraining_ratio", {"none"}),
      Setting::real("model.pretraining_ratio", "none",
                    "Learn without labels, by restoring this share of each row.")
          .above(0)
          .below(1)
          .or_word("none")
          .in(Scope::Run),
      size("model.n_shared_decoder", "1", "The decoder's shared GLU layers.", 0, 64)
          .only_with("model.pretraining_ratio")
          .in(Scope::Run),
      size("model.n_indep_decoder", "1", "The decoder's GLU layers of each step's own.", 0, 64)
          .only_with("model.pretraining_ratio")
          .in(Scope::Run),
  };
}

std::vector<Setting> tabm_settings() {
  return {
      size("model.members", "8", "Networks that share the hidden layers, and whose predictions are averaged.",
           1, 256),
      size("model.layers", "3", "Hidden layers.", 1, 64),
      size("model.width", "128", "Width of each.", 1, 16384),
      Setting::real("model.dropout", "0.15", "Dropout after each.").at_least(0).below(1),
  };
}

}  // namespace

FamilySpec family_spec() {
  std::vector<Setting> settings = data_settings();
  settings.insert(
      settings.end(),
      {
          Setting::choice("model.network", {"tabnet", "tabm"}, "The kind of network.")
              .in(Scope::Architecture),
          size("model.cat_emb_dim", "1", "Width of a category's embedding.", 1, 1024),
          size("model.bins", "none",
               "Give each number a piecewise-linear embedding over about this many bins.", 2, 1024)
              .or_word("none")
              .in(Scope::Assets),
          size("model.num_emb_dim", "auto", "Width of that embedding; auto is less for many columns.", 1,
               1024)
              .or_word("auto")
              .only_with("model.bins"),
      });
  for (const auto& [network, own] :
       {std::pair("tabnet", tabnet_settings()), std::pair("tabm", tabm_settings())}) {
    for (Setting setting : own) {
      settings.push_back(
          setting.condition_key.empty() ? std::move(setting).only_with("model.network", {network}) : setting);
    }
  }
  return {.name = "tabular",
          .inputs = {{.name = table_input,
                      .help = "A CSV or TSV file with a header, or a Parquet file.",
                      .upload = InputSpec::Upload::Table}},
          .settings = settings,
          .outputs = {"label", "probabilities", "target", "prediction", "group", "features"},
          .takes_loss = true,
          .batch_size = 1024,
          .formats = {".csv", ".tsv", ".jsonl", ".parquet", ".pq"}};
}

std::vector<Preset> presets() {
  // Wider and more regularised than pytorch-tabnet's, whose values are the defaults above.
  const SettingValues tabnet{{"model.n_d", "16"},
                             {"model.n_a", "16"},
                             {"model.cat_emb_dim", "2"},
                             {"model.mask_type", "entmax"},
                             {"model.lambda_sparse", "0.0001"},
                             {"model.momentum", "0.05"},
                             {"trainer.batch_size", "512"},
                             {"trainer.max_epochs", "100"},
                             {"optimizer.lr", "0.02"},
                             {"optimizer.weight_decay", "0.3"},
                             {"optimizer.schedule", "cosine"},
                             {"optimizer.clip_norm", "1"}};
  SettingValues pretraining = tabnet;
  pretraining["model.pretraining_ratio"] = "0.5";
  pretraining["optimizer.weight_decay"] = "0.01";
  return {{.name = "tabular.tabm",
           .summary = "TabM with numeric embeddings: the most accurate on tables",
           .values = {{"model.network", "tabm"},
                      {"model.bins", "48"},
                      {"model.cat_emb_dim", "8"},
                      {"trainer.batch_size", "256"},
                      {"trainer.max_epochs", "60"},
                      {"trainer.ema", "0.99"},
                      {"optimizer.lr", "0.012"},
                      {"optimizer.weight_decay", "0.1"},
                      {"optimizer.schedule", "cosine"},
                      {"optimizer.clip_norm", "1"}},
           .reduced = {{"model.width", "32"}}},
          {.name = "tabular.tabnet",
           .summary = "TabNet: fast on wide tables, with masks that explain it",
           .values = tabnet},
          {.name = "tabular.tabnet_pretrain",
           .summary = "TabNet that learns from rows without labels, for trainer.init_from",
           .values = pretraining}};
}

void check_settings(const Settings& settings, Problems& problems) {
  for (const auto& [shared, own] : {std::pair("model.n_shared", "model.n_independent"),
                                    std::pair("model.n_shared_decoder", "model.n_indep_decoder")}) {
    if (settings.integer(shared) + settings.integer(own) == 0) {
      problems.add(cat(settings.locate(own), ": this and ", shared, " cannot both be 0."));
    }
  }
  if (settings.has("predict.neutralise")) {
    problems.add(settings.locate("predict.neutralise") +
                 ": has no effect in training. Give it to zoo predict.");
  }
  if (!is_pretraining(settings)) return;
  if (settings.text("model.network") != "tabnet") {
    problems.add(settings.locate("model.network") + ": only TabNet can be pretrained.");
  }
  for (const char* key : {"trainer.loss", "data.class_weights", "data.row_weight"}) {
    if (settings.has(key)) problems.add(settings.locate(key) + ": has no effect in pretraining.");
  }
}

}  // namespace zoo::tabular

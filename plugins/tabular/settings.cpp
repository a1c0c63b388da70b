#include "plugins/tabular/settings.h"

#include "plugins/common/settings.h"
#include "zoo/text.h"

namespace zoo::tabular {
namespace {

using namespace common;

Setting list_or(const char* word, const char* key, const char* help) {
  return text_or(word, key, help).list();
}

void bind_tabnet(const SettingBinder& bind, ModelSettings& model) {
  using enum tabnet::Mask;
  tabnet::Config& config = model.tabnet;
  const SettingBinder shape = bind.in(Scope::Architecture);
  const SettingBinder decoder = bind.in(Scope::Run).only_with("model.pretraining_ratio");
  const auto layers = [](const char* key, const char* value, const char* help) {
    return Setting::integer(key, value, help).at_least(0).at_most(64);
  };
  shape(config.n_d, dimension("model.n_d", {"8", 4096}, "Width of each step's decision."));
  shape(config.n_a, dimension("model.n_a", {"8", 4096}, "Width of the attention's input."));
  shape(config.n_steps, dimension("model.n_steps", {"3", 64}, "Decision steps."));
  shape(config.n_shared, layers("model.n_shared", "2", "GLU layers whose weights all steps share."));
  shape(config.n_independent, layers("model.n_independent", "2", "GLU layers of each step's own."));
  shape(config.gamma,
        Setting::real("model.gamma", "1.3", "How freely later steps reuse a feature; 1 is least.")
            .at_least(1)
            .at_most(3));
  shape.choice(config.mask, "model.mask_type", {{"sparsemax", Sparsemax}, {"entmax", Entmax}},
               "How features are selected.");
  shape(model.grouped_features, list_or("none", "model.grouped_features",
                                        "Columns selected as one: each group is 'a+b' or 'soil_*'."));
  bind(config.virtual_batch_size,
       Setting::integer("model.virtual_batch_size", "128", "Rows per ghost batch norm.").at_least(2));
  bind(config.momentum,
       Setting::real("model.momentum", "0.02", "Weight of each ghost batch in the running statistics.")
           .above(0)
           .at_most(1));
  bind(model.sparsity_weight,
       Setting::real("model.lambda_sparse", "0.001", "Weight of the masks' entropy in the loss.")
           .at_least(0)
           .only_with("model.pretraining_ratio", {"none"}));
  bind(model.pretraining_ratio, real_or("none", "model.pretraining_ratio",
                                        "Learn without labels, by restoring this share of each row.")
                                    .above(0)
                                    .below(1)
                                    .in(Scope::Run));
  decoder(model.shared_decoder_layers,
          layers("model.n_shared_decoder", "1", "The decoder's shared GLU layers."));
  decoder(model.own_decoder_layers,
          layers("model.n_indep_decoder", "1", "The decoder's GLU layers of each step's own."));
}

}  // namespace

void ColumnSettings::declare(const SettingBinder& bind) {
  const SettingBinder shape = bind.in(Scope::Architecture);
  const SettingBinder assets = bind.in(Scope::Assets);
  const SettingBinder run = bind.in(Scope::Run);
  shape(targets, list_or("none", "data.target", "The label column, or several: names or * patterns."));
  shape.choice(is_classification, "data.task",
               {{"auto", std::nullopt}, {"classification", true}, {"regression", false}},
               "What to learn of the targets.");
  assets(categorical,
         list_or("none", "data.categorical", "Columns to read as categories: names or * patterns."));
  assets(numeric, list_or("none", "data.numeric", "Columns to read as numbers: names or * patterns."));
  assets(ignored, list_or("none", "data.ignore", "Columns to leave out: names or * patterns."));
  assets.choice(merges_spellings, "data.spelling", {{"loose", true}, {"exact", false}},
                "Whether labels and categories that differ only in letter case, blanks or a number's "
                "spelling are one.");
  run(row_weight,
      text_or("none", "data.row_weight", "A column with each training row's weight in the loss."));
  run(class_weights, list_or("none", "data.class_weights",
                             "The classes' weights in the loss: balanced, or a list of LABEL=WEIGHT."));
}

void TableSettings::declare(const SettingBinder& bind) {
  using enum DateOrder;
  const SettingBinder stored = bind.in(Scope::Inference);
  const SettingBinder files = bind.in(Scope::Files);
  stored(missing, list_or("auto", "data.missing",
                          "What stands for a missing number, date or label, beside NA and the like."));
  stored(positive_labels,
         list_or("auto", "data.positive",
                 "Of two classes, the one that f1 is about; auto is the rarer in training."));
  stored(ids, list_or("none", "data.id", "Columns to copy into the predictions, and not to learn from."));
  stored(group, text_or("none", "data.group",
                        "A column, such as an era, whose rows are held out and scored together."));
  stored(neutral, list_or("all", "data.neutral",
                          "Numeric columns that fnc and predict.neutralise take out: names or * patterns."));
  stored.choice(leaves_out_totals, "data.totals", {{"leave_out", true}, {"keep", false}},
                "What training and scoring do with a row that sums up others.");
  files.choice(hints.separator, "data.separator",
               {{"auto", std::nullopt},
                {"comma", ','},
                {"tab", '\t'},
                {"semicolon", ';'},
                {"pipe", '|'},
                {"space", ' '}},
               "What divides cells.");
  files.choice(hints.decimal_mark, "data.decimal",
               {{"auto", std::nullopt}, {"point", DecimalMark::Point}, {"comma", DecimalMark::Comma}},
               "The decimal mark.");
  files.choice(
      date_order, "data.dates",
      {{"auto", Unknown}, {"day_first", DayFirst}, {"month_first", MonthFirst}, {"year_first", YearFirst}},
      "How 01/02/03 is read.");
  files(neutralised_share,
        real_or("none", "predict.neutralise",
                "Share of the predictions' linear fit to data.neutral to take out, in each group.")
            .above(0)
            .at_most(1));
  explaining.declare(files);
}

void ExplainSettings::declare(const SettingBinder& bind) {
  using enum Method;
  bind.choice(method, "explain.method", {{"auto", Auto}, {"masks", Masks}, {"shapley", Shapley}},
              "Shares of what a network looks at, or signed values that add up to the prediction; auto is "
              "masks for a model that has them.");
  bind.choice(keeps_raw_masks, "explain.masks", {{"shares", false}, {"raw", true}},
              "Whether zoo explain scales each row's masks to a sum of 1.");
  bind(permutations, count_or("auto", "explain.permutations",
                              "Orders of the columns that Shapley values are averaged over; auto is 40.")
                         .at_least(2)
                         .at_most(10'000));
  bind(target,
       text_or("first", "explain.target_name", "Of several targets, the one that Shapley values are for."));
}

void ExplainSettings::refuse() const {
  for (const auto& [key, is_set] : {std::pair{"explain.method", method != Method::Auto},
                                    {"explain.masks", keeps_raw_masks},
                                    {"explain.permutations", permutations.has_value()},
                                    {"explain.target_name", target.has_value()}}) {
    if (is_set) throw InputError(cat(key, " has no effect here. Give it to zoo explain."));
  }
}

void ModelSettings::declare(const SettingBinder& bind) {
  const SettingBinder shape = bind.in(Scope::Architecture);
  const SettingBinder for_tabm = bind.only_with("model.network", {"tabm"});
  shape.choice(is_tabm, "model.network", {{"tabnet", false}, {"tabm", true}}, "The kind of network.");
  shape(category_width, dimension("model.cat_emb_dim", {"1", 1024}, "Width of a category's embedding."));
  bind(bins, count_or("none", "model.bins",
                      "Give each number a piecewise-linear embedding over about this many bins.")
                 .at_least(2)
                 .at_most(1024)
                 .in(Scope::Assets));
  shape(number_width,
        count_or("auto", "model.num_emb_dim", "Width of that embedding; auto is less for many columns.")
            .at_most(1024)
            .only_with("model.bins"));
  bind_tabnet(bind.only_with("model.network", {"tabnet"}), *this);
  for_tabm(tabm.members,
           dimension("model.members", {"8", 256},
                     "Networks that share the hidden layers, and whose predictions are averaged."));
  for_tabm(tabm.layers, dimension("model.layers", {"3", 64}, "Hidden layers."));
  for_tabm(tabm.width, dimension("model.width", {"128", 16384}, "Width of each."));
  for_tabm(tabm.dropout, share("model.dropout", "0.15", "Dropout after each."));
}

FamilySpec family_spec() {
  return {.name = "tabular",
          .inputs = {{.name = table_input,
                      .help = "A CSV or TSV file with a header, or a Parquet file.",
                      .upload = InputSpec::Upload::Table}},
          .settings = declarations_of<ColumnSettings, TableSettings, ModelSettings>(),
          .outputs = {"label", "probabilities", "target", "prediction", "group", "features"},
          .takes_loss = true,
          .batch_size = 1024,
          .results = {{"prediction"},
                      {.name = "probabilities", .type = records::Type::Struct, .is_optional = true}},
          .usual_format = ".csv",
          .has_cpu_bf16 = true};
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
  if (!model.pretraining_ratio) return;
  if (model.is_tabm) problems.add(settings.locate("model.network") + ": only TabNet can be pretrained.");
  for (const char* key : {"trainer.loss", "data.class_weights", "data.row_weight"}) {
    if (settings.has(key)) problems.add(settings.locate(key) + ": has no effect in pretraining.");
  }
}

}  // namespace zoo::tabular

#include "plugins/tabular/settings.h"

#include "plugins/common/settings.h"
#include "plugins/tabular/decisions/request.h"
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

void bind_trees(const SettingBinder& bind, TreeSettings& trees) {
  const auto portion = [](const char* key, const char* value, const char* help) {
    return Setting::real(key, value, help).above(0).at_most(1);
  };
  bind(trees.leaves,
       Setting::integer("model.leaves", "31", "The most leaves of a tree.").at_least(2).at_most(16384));
  bind(trees.leaf_rows, Setting::integer("model.leaf_rows", "10", "The fewest rows in a leaf.").at_least(1));
  bind(trees.column_share,
       portion("model.column_share", "0.4", "Share of the inputs that each split chooses among."));
  bind(trees.row_share, portion("model.row_share", "0.8", "Share of the rows that each tree is grown on."));
  bind(trees.l2, Setting::real("model.leaf_l2", "2", "L2 penalty on a leaf's value.").at_least(0));
  bind(trees.splits_at_random,
       Setting::boolean("model.random_splits", false,
                        "Try one random threshold for each input, as extra trees do."));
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
  assets(texts, list_or("none", "data.text", "Columns to read as free text: names or * patterns."));
  assets(ignored, list_or("none", "data.ignore", "Columns to leave out: names or * patterns."));
  assets.choice(merges_spellings, "data.spelling", {{"loose", true}, {"exact", false}},
                "Whether labels and categories that differ only in letter case, blanks or a number's "
                "spelling are one.");
  run(time,
      text_or(
          "none", "data.time",
          "A column of dates or numbers. A model is then validated only on later rows than it learnt from."));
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
  files(sheet,
        text_or("auto", "data.sheet", "The sheet of an .xlsx workbook; auto is the only one with cells."));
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
  const SettingBinder for_mlp = bind.only_with("model.network", {"tabm", "realmlp"});
  using enum NetworkKind;
  shape.choice(network, "model.network",
               {{"tabnet", TabNet},
                {"tabm", TabM},
                {"realmlp", RealMlp},
                {"linear", Linear},
                {"trees", Trees},
                {"auto", Auto}},
               "The kind of model; auto selects an ensemble of them.");
  shape.only_with("model.network", {"tabnet", "tabm", "realmlp"})(
      category_width, dimension("model.cat_emb_dim", {"1", 1024}, "Width of a category's embedding."));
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
  bind.only_with("model.network", {"tabm"})(
      mlp.members, dimension("model.members", {"8", 256},
                             "Networks that share the hidden layers, and whose predictions are averaged."));
  for_mlp(mlp.layers, dimension("model.layers", {"3", 64}, "Hidden layers."));
  for_mlp(mlp.width, dimension("model.width", {"128", 16384}, "Width of each."));
  for_mlp(mlp.dropout, share("model.dropout", "0.15", "Dropout after each."));
  bind_trees(bind.only_with("model.network", {"trees"}), trees);
}

FamilySpec family_spec() {
  return {.name = "tabular",
          .inputs = {{.name = table_input,
                      .help = "A table: CSV or TSV with a header, .xlsx, JSON Lines, Parquet or Arrow.",
                      .upload = InputSpec::Upload::Table}},
          .settings = declarations_of<ColumnSettings, TableSettings, DecisionSettings, ModelSettings>(),
          .outputs = {"label", "probabilities", "target", "prediction", "lower", "upper", "group", "features",
                      "level"},
          .takes_loss = true,
          .batch_size = 1024,
          .results = {{"prediction"},
                      {.name = "probabilities", .type = records::Type::Struct, .is_optional = true}},
          .usual_format = ".csv",
          .has_cpu_bf16 = true,
          .blends = true,
          .task = "tabular"};
}

}  // namespace zoo::tabular

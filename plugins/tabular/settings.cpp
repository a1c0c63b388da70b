#include "plugins/tabular/settings.h"

#include <map>

namespace zoo::tabular {
namespace {

Setting column_list(const char* key, const char* help) {
  return Setting::text(key, "none", help).list().or_word("none").in(Scope::Assets);
}

Setting size(const char* key, const char* value, const char* help, double least, double most) {
  return Setting::integer(key, value, help).at_least(least).at_most(most).in(Scope::Architecture);
}

}  // namespace

FamilySpec family_spec() {
  return {
      .name = "tabular",
      .inputs = {{.name = table_input,
                  .help = "A CSV or TSV file with a header.",
                  .upload = InputSpec::Upload::Table}},
      .settings =
          {
              Setting::text("data.target", "none", "The label column.")
                  .or_word("none")
                  .in(Scope::Architecture),
              Setting::choice("data.task", {"auto", "classification", "regression"},
                              "What to learn of the target.")
                  .in(Scope::Architecture),
              column_list("data.categorical", "Columns to read as categories: names or * patterns."),
              column_list("data.numeric", "Columns to read as numbers: names or * patterns."),
              column_list("data.ignore", "Columns to leave out: names or * patterns."),
              Setting::choice("data.separator", {"auto", "comma", "tab", "semicolon", "pipe", "space"},
                              "What divides cells.")
                  .in(Scope::Files),
              Setting::choice("data.decimal", {"auto", "point", "comma"}, "The decimal mark.")
                  .in(Scope::Files),
              size("model.n_d", "8", "Width of each step's decision.", 1, 4096),
              size("model.n_a", "8", "Width of the attention's input.", 1, 4096),
              size("model.n_steps", "3", "Decision steps.", 1, 64),
              size("model.n_shared", "2", "GLU layers whose weights all steps share.", 0, 64),
              size("model.n_independent", "2", "GLU layers of each step's own.", 0, 64),
              size("model.cat_emb_dim", "1", "Width of a category's embedding.", 1, 1024),
              Setting::real("model.gamma", "1.3", "How freely later steps reuse a feature; 1 is least.")
                  .at_least(1)
                  .at_most(3)
                  .in(Scope::Architecture),
              Setting::choice("model.mask_type", {"sparsemax", "entmax"}, "How features are selected.")
                  .in(Scope::Architecture),
              Setting::text("model.grouped_features", "none",
                            "Columns selected as one: each group is 'a+b' or 'soil_*'.")
                  .list()
                  .or_word("none")
                  .in(Scope::Architecture),
              Setting::integer("model.virtual_batch_size", "128", "Rows per ghost batch norm.").at_least(2),
              Setting::real("model.momentum", "0.02", "Weight of each ghost batch in the running statistics.")
                  .above(0)
                  .at_most(1),
              Setting::real("model.lambda_sparse", "0.001", "Weight of the masks' entropy in the loss.")
                  .at_least(0),
          },
      .outputs = {"label", "probabilities", "target", "prediction"},
      .takes_loss = true,
      .batch_size = 1024,
  };
}

std::vector<Preset> presets() {
  return {{.name = "tabular.tabnet",
           .summary = "TabNet for CSV tables: classification and regression",
           // The network is wider and more regularised than pytorch-tabnet's, whose values are the defaults
           // above.
           .values = {{"model.n_d", "16"},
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
                      {"optimizer.clip_norm", "1"}}}};
}

TableHints table_hints(const Settings& settings) {
  static const std::map<std::string, std::optional<char>> separators{
      {"auto", std::nullopt}, {"comma", ','}, {"tab", '\t'},
      {"semicolon", ';'},     {"pipe", '|'},  {"space", ' '}};
  static const std::map<std::string, std::optional<DecimalMark>> marks{
      {"auto", std::nullopt}, {"point", DecimalMark::Point}, {"comma", DecimalMark::Comma}};
  return {separators.at(settings.text("data.separator")), marks.at(settings.text("data.decimal")),
          settings.has("data.target") ? settings.text("data.target") : ""};
}

}  // namespace zoo::tabular

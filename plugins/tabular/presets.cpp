#include "plugins/tabular/presets.h"

namespace zoo::tabular {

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
  return {{.name = "tabular.auto",
           .summary =
               "An ensemble of trees and networks, selected by cross-validation: the most accurate on tables",
           .values = {{"model.network", "auto"},
                      {"model.bins", "48"},
                      {"model.calibration", "temperature"},
                      {"trainer.folds", "5"}},
           .reduced = {{"trainer.folds", "2"}}},
          {.name = "tabular.trees",
           .summary = "Gradient-boosted trees, grown by LightGBM: quick, and strong on most tables",
           .values = {{"model.network", "trees"},
                      {"trainer.max_epochs", "500"},
                      {"trainer.patience", "10"},
                      {"optimizer.lr", "0.03"}}},
          {.name = "tabular.realmlp",
           .summary = "RealMLP: one network, with periodic embeddings of numbers",
           .values = {{"model.network", "realmlp"}}},
          {.name = "tabular.linear",
           .summary = "Linear or logistic regression: a baseline, and strong on text",
           .values = {{"model.network", "linear"}}},
          {.name = "tabular.tabm",
           .summary = "TabM with numeric embeddings: eight small networks in one",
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

}  // namespace zoo::tabular

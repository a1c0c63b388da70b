#include "plugins/tabular/presets.h"

namespace zoo::tabular {

SettingValues linear_values() {
  return {
      {"model.network", "linear"},        {"trainer.batch_size", "256"},       {"trainer.max_epochs", "none"},
      {"trainer.max_steps", "3000"},      {"trainer.valid_every", "100"},      {"optimizer.lr", "0.03"},
      {"optimizer.weight_decay", "0.01"}, {"optimizer.schedule", "one_cycle"}, {"optimizer.clip_norm", "1"}};
}

SettingValues realmlp_values() {
  return {{"model.network", "realmlp"},     {"model.cat_emb_dim", "8"},        {"model.dropout", "0.03"},
          {"trainer.batch_size", "256"},    {"trainer.max_epochs", "100"},     {"trainer.ema", "0.98"},
          {"optimizer.lr", "0.04"},         {"optimizer.weight_decay", "0.1"}, {"optimizer.beta2", "0.95"},
          {"optimizer.schedule", "cosine"}, {"optimizer.warmup_steps", "20"},  {"optimizer.clip_norm", "1"}};
}

SettingValues tabm_values() {
  return {{"model.network", "tabm"},        {"model.bins", "48"},
          {"model.cat_emb_dim", "8"},       {"trainer.batch_size", "256"},
          {"trainer.max_epochs", "60"},     {"trainer.ema", "0.99"},
          {"optimizer.lr", "0.012"},        {"optimizer.weight_decay", "0.1"},
          {"optimizer.schedule", "cosine"}, {"optimizer.clip_norm", "1"}};
}

/// Wider and more regularised than pytorch-tabnet's, whose values are the settings' defaults.
SettingValues tabnet_values() {
  return {{"model.network", "tabnet"},
          {"model.n_d", "16"},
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
}

std::vector<Preset> presets() {
  SettingValues pretraining = tabnet_values();
  pretraining["model.pretraining_ratio"] = "0.5";
  pretraining["optimizer.weight_decay"] = "0.01";
  return {{.name = "tabular.auto",
           .summary = "Trees and networks in a cross-validated ensemble: the most accurate on tables",
           .values = {{"model.network", "auto"},
                      {"model.bins", "48"},
                      {"model.calibration", "temperature"},
                      {"trainer.folds", "5"}},
           .reduced = {{"trainer.folds", "2"}},
           .search = {{"model.bins", "12,24,48,96"}}},
          {.name = "tabular.trees",
           .summary = "Gradient-boosted trees, grown by LightGBM: quick, and strong on most tables",
           .values = {{"model.network", "trees"},
                      {"trainer.max_epochs", "500"},
                      {"trainer.patience", "10"},
                      {"optimizer.lr", "0.03"}},
           .reduced = {{"model.leaves", "4"}},
           .search = {{"optimizer.lr.log", "0.01,0.1"},
                      {"model.leaves", "8,16,31,63,127"},
                      {"model.leaf_rows", "3,10,30"},
                      {"model.column_share.uniform", "0.2,1"},
                      {"model.leaf_l2.log", "0.1,30"},
                      {"model.random_splits", "false,true"}}},
          {.name = "tabular.realmlp",
           .summary = "RealMLP: one network, with periodic embeddings of numbers",
           .values = realmlp_values(),
           .reduced = {{"model.width", "32"}},
           .search = {{"optimizer.lr.log", "0.02,0.2"},
                      {"optimizer.weight_decay.log", "0.005,0.3"},
                      {"model.dropout.uniform", "0,0.3"},
                      {"model.width", "64,128,256"}}},
          {.name = "tabular.linear",
           .summary = "Linear or logistic regression: a baseline, and strong on text",
           .values = linear_values(),
           .search = {{"optimizer.lr.log", "0.003,0.1"}, {"optimizer.weight_decay.log", "0.001,1"}}},
          {.name = "tabular.tabm",
           .summary = "TabM with numeric embeddings: eight small networks in one",
           .values = tabm_values(),
           .reduced = {{"model.width", "32"}},
           .search = {{"optimizer.lr.log", "0.002,0.03"},
                      {"optimizer.weight_decay.log", "0.01,1"},
                      {"model.dropout.uniform", "0,0.4"},
                      {"model.layers", "2,3,4"},
                      {"model.width", "64,128,256"}}},
          {.name = "tabular.tabnet",
           .summary = "TabNet: fast on wide tables, with masks that explain it",
           .values = tabnet_values(),
           .search = {{"optimizer.lr.log", "0.005,0.05"},
                      {"optimizer.weight_decay.log", "0.03,1"},
                      {"model.lambda_sparse.log", "0.000001,0.01"},
                      {"model.gamma.uniform", "1,2"},
                      {"model.n_d", "8,16,32"},
                      {"model.n_steps", "2,3,5"}}},
          {.name = "tabular.tabnet_pretrain",
           .summary = "TabNet that learns from rows without labels, for trainer.init_from",
           .values = pretraining,
           // Not the ratio: trials that hide less would win.
           .search = {{"optimizer.lr.log", "0.005,0.05"},
                      {"optimizer.weight_decay.log", "0.001,0.1"},
                      {"model.n_d", "8,16,32"},
                      {"model.n_steps", "2,3,5"}}}};
}

}  // namespace zoo::tabular

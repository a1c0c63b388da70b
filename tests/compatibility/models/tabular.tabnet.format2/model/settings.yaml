name: tabular.tabnet
seed: 0
data:
  holdout: 0.1
  target: [y]
  task: auto
  categorical: none
  numeric: none
  ignore: none
  missing: auto
  spelling: loose
  positive: auto
  id: none
  group: none
  neutral: all
  row_weight: none
  class_weights: none
  separator: auto
  decimal: auto
  dates: auto
  train:
    table: [/data/train.csv]
  valid:
    table: none
model:
  network: tabnet
  cat_emb_dim: 2
  bins: none
  n_d: 4
  n_a: 4
  n_steps: 3
  n_shared: 2
  n_independent: 2
  gamma: 1.3
  mask_type: entmax
  grouped_features: none
  virtual_batch_size: 128
  momentum: 0.05
  lambda_sparse: 0.0001
  pretraining_ratio: none
optimizer:
  name: adamw
  lr: 0.02
  weight_decay: 0.3
  beta1: 0.9
  beta2: 0.999
  eps: 1e-8
  weight_noise: none
  clip_norm: 1
  skip_norm: none
  schedule: cosine
  warmup_steps: 0
  restarts: 0
  final_ratio: 0
predict:
  neutralise: none
trainer:
  batch_size: 512
  accumulate: 1
  loss: auto
  max_steps: 60
  max_epochs: none
  epoch_size: all
  max_time: none
  patience: none
  valid_every: epoch
  valid_examples: all
  metrics: auto
  monitor: auto
  init_from: none
  freeze: none
  ema: none
  average: none
  save_every: auto
  save_every_steps: none
  keep_last: 2
  max_bad_steps: 25
  log_every: 100

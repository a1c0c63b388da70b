name: tabular.realmlp
seed: 0
data:
  holdout: 0.1
  target: [y]
  task: auto
  categorical: none
  numeric: none
  text: none
  ignore: none
  spelling: loose
  time: none
  row_weight: none
  class_weights: none
  missing: auto
  positive: auto
  id: none
  group: none
  neutral: all
  totals: leave_out
  sheet: auto
  separator: auto
  decimal: auto
  dates: auto
  train:
    table: [/data/train.csv]
  valid:
    table: none
explain:
  method: auto
  masks: shares
  permutations: auto
  target_name: first
model:
  calibration: none
  network: realmlp
  cat_emb_dim: 8
  bins: none
  layers: 2
  width: 8
  dropout: 0.03
optimizer:
  name: adamw
  lr: 0.04
  weight_decay: 0.1
  beta1: 0.9
  beta2: 0.95
  eps: 1e-8
  weight_noise: none
  clip_norm: 1
  skip_norm: none
  schedule: cosine
  warmup_steps: 20
  restarts: 0
  final_ratio: 0
predict:
  neutralise: none
  threshold: none
  costs: none
  interval: none
trainer:
  batch_size: 256
  accumulate: 1
  loss: auto
  max_steps: none
  max_epochs: 100
  epoch_size: all
  max_time: none
  patience: none
  valid_every: epoch
  valid_examples: all
  metrics: auto
  monitor: auto
  init_from: none
  freeze: none
  ema: 0.98
  average: none
  save_every: auto
  save_every_steps: none
  keep_last: 2
  max_bad_steps: 25
  log_every: 100
  folds: none

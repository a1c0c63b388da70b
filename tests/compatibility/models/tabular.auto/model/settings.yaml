name: tabular.auto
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
  calibration: temperature
  network: auto
  bins: 8
  num_emb_dim: auto
optimizer:
  name: adamw
  lr: 0.001
  weight_decay: 0
  beta1: 0.9
  beta2: 0.999
  eps: 1e-8
  weight_noise: none
  clip_norm: none
  skip_norm: none
  schedule: constant
  warmup_steps: 0
predict:
  neutralise: none
  threshold: none
  costs: none
  interval: none
trainer:
  batch_size: 32
  accumulate: 1
  loss: auto
  max_steps: 6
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
  folds: 2
  refit: auto

name: tabular.linear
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
  network: linear
  bins: none
optimizer:
  name: adamw
  lr: 0.03
  weight_decay: 0.01
  beta1: 0.9
  beta2: 0.999
  eps: 1e-8
  weight_noise: none
  clip_norm: 1
  skip_norm: none
  schedule: one_cycle
  warmup_steps: 0
  peak_at: 0.3
  final_ratio: 0
predict:
  neutralise: none
  threshold: none
  costs: none
  interval: none
trainer:
  batch_size: 256
  accumulate: 1
  loss: poisson
  max_steps: 3000
  max_epochs: none
  epoch_size: all
  max_time: none
  patience: none
  valid_every: 100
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
  folds: none

# AlphaGo's policy with 7 layers of 48 filters. Add --data.path GAMES.
# Measured: 38.65% test accuracy in 1,050 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: AlphaGoPolicy
  init_args:
    depth: 7
    width: 0.25
    optimizer: muon
    lr: 0.005
    weight_decay: 0.05
    schedule: linear
data:
  class_path: GoGames
  init_args: {val_size: 0.05}
trainer:
  max_epochs: 2
  precision: bf16-mixed

# Spreads a batch-size ablation over many machines with W&B Sweeps:
#   wandb sweep scripts/wandb-sweep.yaml     once; it prints the sweep's ID
#   wandb agent ID                           on each machine, or once per GPU
# For another ablation, change the callback's name and the parameter that sets its value.
name: batch-size
project: lightning-zoo
method: grid
metric: {name: val/accuracy, goal: maximize}
parameters:
  trainer.callbacks.batch_size: {values: [32, 128, 512, 2048, 8192]}
  seed_everything: {values: [0, 1, 2]}
program: zoo
command:
  - ${env}
  - ${program}
  - fit
  - --config=fashion-mlp
  - --trainer.devices=1
  - --trainer.callbacks+=BatchSizeAblation
  - --wandb=online
  - ${args}

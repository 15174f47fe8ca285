# A small BERT pretrained on WikiText-2.
# Measured: 39.70% test accuracy in 1,139 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: BERT
  init_args:
    heads: 4
    dropout: 0.0
    optimizer: muon
    lr: 0.004
    weight_decay: 0.05
    schedule: linear
data:
  class_path: WikiText2
  init_args: {steps: 64, batch_size: 64, lowercase: true}
trainer:
  max_epochs: 8
  precision: bf16-mixed
  check_val_every_n_epoch: 2

# Two GRUs with attention, from German to English.
# Measured: 39.3 tokenised BLEU, 39.1 sacreBLEU in 513 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: Bahdanau
  init_args:
    embedding: 192
    hidden: 256
    optimizer: muon
    lr: 0.004
    weight_decay: 0.1
    schedule: linear
data:
  class_path: Multi30k
  init_args: {vocab_size: 4000}
trainer:
  max_epochs: 6
  precision: bf16-mixed
  check_val_every_n_epoch: 2

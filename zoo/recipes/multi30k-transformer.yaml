# A Transformer from German to English.
# Measured: 40.2 tokenised BLEU, 40.0 sacreBLEU in 873 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: Transformer
  init_args:
    width: 192
    hidden: 384
    layers: 2
    optimizer: muon
    lr: 0.004
    weight_decay: 0.1
    schedule: linear
data:
  class_path: Multi30k
  init_args: {vocab_size: 5000}
trainer:
  max_epochs: 8
  precision: bf16-mixed
  check_val_every_n_epoch: 2

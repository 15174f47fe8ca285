# A small Transformer for everyday sentences, from English to Chinese.
# Measured: 29.2 sacreBLEU in 730 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: Transformer
  init_args:
    width: 128
    layers: 2
    dropout: 0.15
    optimizer: muon
    lr: 0.006
    weight_decay: 0.1
    schedule: linear
data:
  class_path: Tatoeba
  init_args: {language: cmn, vocab_size: 4000}
trainer:
  max_epochs: 16
  precision: bf16-mixed
  check_val_every_n_epoch: 4

# A small Transformer for everyday sentences, from English to French.
# Measured: 38.9 sacreBLEU in 531 s on 2 cores of an AMD EPYC (AVX2).
model:
  class_path: Transformer
  init_args:
    width: 128
    layers: 2
    dropout: 0.0
    optimizer: muon
    lr: 0.006
    weight_decay: 0.05
    schedule: linear
data:
  class_path: Tatoeba
  init_args: {batch_size: 256, vocab_size: 4000, val_size: 1000, test_size: 2000}
trainer:
  max_epochs: 2
  precision: bf16-mixed

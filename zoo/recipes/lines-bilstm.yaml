# A BiLSTM over words and their letters, for the parts of speech in English LinES.
# Measured: 96.01% test accuracy in 369 s on 1 core of an AMD EPYC (AVX2).
model:
  class_path: BiRNNTagger
  init_args:
    characters: true
    layers: 2
    embedding: 64
    dropout: 0.3
    word_dropout: 0.4
    optimizer: muon
    lr: 0.005
    weight_decay: 0.1
    label_smoothing: 0.1
    schedule: linear
data:
  class_path: CoNLLU
  init_args: {min_count: 1}
trainer:
  max_epochs: 22
  check_val_every_n_epoch: 2

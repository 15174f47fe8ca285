# A BiLSTM over words and their letters, for the parts of speech in English LinES.
# Measured: 95.89% test accuracy in 283 s on 1 core of an AMD EPYC (AVX-512).
model:
  class_path: BiRNNTagger
  init_args:
    characters: true
    layers: 2
    dropout: 0.4
    word_dropout: 0.25
    optimizer: muon
    lr: 0.005
    weight_decay: 0.1
    label_smoothing: 0.05
    schedule: linear
data:
  class_path: CoNLLU
  init_args: {min_count: 1}
trainer:
  max_epochs: 22
  check_val_every_n_epoch: 2

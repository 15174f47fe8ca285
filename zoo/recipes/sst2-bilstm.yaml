# A BiLSTM from scratch on SST-2's 6,920 training sentences.
# Measured: 81.99% ± 0.49 test accuracy over 3 seeds, each in 13 s on 1 core of an AMD EPYC (AVX2).
model:
  class_path: BiRNNClassifier
  init_args:
    embedding: 64
    hidden: 64
    pooling: mean
    dropout: 0.5
    word_dropout: 0.2
    schedule: linear
data:
  class_path: SST2
  init_args: {min_count: 1, batch_size: 64}
trainer:
  max_epochs: 4

# A small LSTM with tied weights on WikiText-2 by words.
# Measured: 120.50 test perplexity in 3,671 s on 1 core of an AMD EPYC (AVX2).
model:
  class_path: LSTM
  init_args:
    hidden: 512
    embedding: 128
    tied: true
    dropout: 0.15
    optimizer: muon
    lr: 0.005
    weight_decay: 0.1
    schedule: linear
data:
  class_path: WikiText2
  init_args: {batch_size: 48}
trainer:
  max_epochs: 2
  precision: bf16-mixed

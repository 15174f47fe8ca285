# ListOps at 20 to 100 tokens, with full attention.
# Measured: 57.10% test accuracy in 312 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: SelfAttentionClassifier
  init_args:
    attention: full
    pooling: first
    dropout: 0.0
    optimizer: muon
    lr: 0.005
    weight_decay: 0.05
    schedule: linear
data:
  class_path: ListOps
  init_args: {samples: 96000, batch_size: 128}
trainer:
  max_epochs: 3

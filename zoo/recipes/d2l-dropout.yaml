# The textbook's MLP with dropout on Fashion-MNIST, with its settings.
# Measured: 86.25% ± 0.51 test accuracy over 3 seeds, each in 15 s on 1 core of an AMD EPYC (AVX2).
model:
  class_path: MLP
  init_args:
    hidden: [256, 256]
    dropout: [0.2, 0.5]
    init: small
    optimizer: sgd
    lr: 0.5
    schedule: constant
    warmup: 0
data:
  class_path: FashionMNIST
  init_args: {batch_size: 256, val_size: 0, standardise: false}
trainer:
  max_epochs: 10

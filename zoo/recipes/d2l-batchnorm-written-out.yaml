# The textbook's LeNet with BatchNorm written out on Fashion-MNIST, with its settings.
# Measured: 87.44% test accuracy in 178 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: LeNet
  init_args:
    batch_norm: written-out
    init: xavier
    optimizer: sgd
    lr: 1.0
    schedule: constant
    warmup: 0
data:
  class_path: FashionMNIST
  init_args: {batch_size: 256, val_size: 0, standardise: false}
trainer:
  max_epochs: 10

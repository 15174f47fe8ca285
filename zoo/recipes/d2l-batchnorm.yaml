# The textbook's LeNet with the library's BatchNorm on Fashion-MNIST, with its settings.
# Measured: 88.15% test accuracy in 149 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: LeNet
  init_args:
    batch_norm: true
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

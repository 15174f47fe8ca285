# The textbook's LeNet on Fashion-MNIST, with its settings.
# Measured: 81.04% ± 1.87 test accuracy over 3 seeds, each in 68 s on 1 core of an AMD EPYC (AVX2).
model:
  class_path: LeNet
  init_args:
    init: xavier
    optimizer: sgd
    lr: 0.9
    schedule: constant
    warmup: 0
data:
  class_path: FashionMNIST
  init_args: {batch_size: 256, val_size: 0, standardise: false}
trainer:
  max_epochs: 10

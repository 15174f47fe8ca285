# The textbook's LeNet on Fashion-MNIST, with its settings.
# Measured: 81.74% test accuracy in 86 s on 1 core of an AMD EPYC (AVX512).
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

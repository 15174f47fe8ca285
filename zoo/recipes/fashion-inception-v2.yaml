# BN-Inception at a quarter of its width on Fashion-MNIST.
# Measured: 92.13% test accuracy in 329 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: InceptionV2
  init_args:
    optimizer: muon
    lr: 0.01
    weight_decay: 0.1
    label_smoothing: 0.1
    schedule: linear
data:
  class_path: FashionMNIST
trainer:
  max_epochs: 3

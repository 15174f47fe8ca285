# VGG-11 at a quarter of its width, with BatchNorm, on Fashion-MNIST.
# Measured: 92.14% test accuracy in 891 s on 1 core of an AMD EPYC (AVX2).
model:
  class_path: VGG
  init_args:
    batch_norm: true
    dropout: 0.1
    optimizer: muon
    lr: 0.01
    weight_decay: 0.1
    label_smoothing: 0.1
    schedule: linear
data:
  class_path: FashionMNIST
trainer:
  max_epochs: 3
  precision: bf16-mixed

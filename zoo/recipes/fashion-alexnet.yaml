# AlexNet's small form, with BatchNorm, on Fashion-MNIST.
# Measured: 92.32% test accuracy in 450 s on 1 core of an AMD EPYC (AVX2).
model:
  class_path: AlexNet
  init_args:
    variant: textbook
    width: 0.125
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
  max_epochs: 4
  precision: bf16-mixed

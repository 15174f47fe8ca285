# ResNet-18 at a quarter of its width on Fashion-MNIST.
# Measured: 93.59% test accuracy in 318 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: ResNet
  init_args:
    depth: 18
    width: 0.25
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

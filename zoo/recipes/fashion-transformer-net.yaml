# The spatial transformer network on Fashion-MNIST.
# Measured: 92.80% test accuracy in 122 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: SpatialTransformerNet
  init_args:
    optimizer: muon
    lr: 0.01
    weight_decay: 0.1
    label_smoothing: 0.1
    schedule: linear
data:
  class_path: FashionMNIST
trainer:
  max_epochs: 4

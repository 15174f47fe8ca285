# BN-Inception at a quarter of its width on Fashion-MNIST.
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

# The spatial transformer network on Fashion-MNIST.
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

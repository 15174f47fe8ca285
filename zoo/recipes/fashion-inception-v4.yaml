# Inception-v4 at an eighth of its width on Fashion-MNIST.
model:
  class_path: InceptionV4
  init_args:
    width: 0.125
    dropout: 0.0
    optimizer: muon
    lr: 0.01
    weight_decay: 0.1
    label_smoothing: 0.1
    schedule: linear
data:
  class_path: FashionMNIST
  init_args: {batch_size: 256}
trainer:
  max_epochs: 4

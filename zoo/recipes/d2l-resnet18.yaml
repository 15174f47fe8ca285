# The textbook's ResNet-18 on Fashion-MNIST, with its settings.
# Not run: it needs a GPU.
model:
  class_path: ResNet
  init_args:
    init: xavier
    optimizer: sgd
    lr: 0.05
    schedule: constant
    warmup: 0
data:
  class_path: FashionMNIST
  init_args: {batch_size: 256, image_size: 96, val_size: 0, standardise: false}
trainer:
  max_epochs: 10

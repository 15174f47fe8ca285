# The textbook's VGG-11 at a quarter of the width on Fashion-MNIST, with its settings.
# Not run: it needs a GPU.
model:
  class_path: VGG
  init_args:
    width: 0.25  # of the dense layers too, which the book leaves at 4,096
    init: xavier
    optimizer: sgd
    lr: 0.05
    schedule: constant
    warmup: 0
data:
  class_path: FashionMNIST
  init_args: {batch_size: 128, image_size: 224, val_size: 0, standardise: false}
trainer:
  max_epochs: 10

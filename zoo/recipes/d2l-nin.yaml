# The textbook's NiN on Fashion-MNIST, with its settings.
# Not run: it needs a GPU.
model:
  class_path: NiN  # its last block has 1,024 channels, and the book's 10
  init_args:
    init: xavier
    optimizer: sgd
    lr: 0.1
    schedule: constant
    warmup: 0
data:
  class_path: FashionMNIST
  init_args: {batch_size: 128, image_size: 224, val_size: 0, standardise: false}
trainer:
  max_epochs: 10

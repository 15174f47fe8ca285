# The textbook's GoogLeNet on Fashion-MNIST, with its settings.
# Not run: it needs a GPU.
model:
  class_path: GoogLeNet
  init_args:
    dropout: 0.0
    init: xavier
    optimizer: sgd
    lr: 0.1
    schedule: constant
    warmup: 0
data:
  class_path: FashionMNIST
  init_args: {batch_size: 128, image_size: 96, val_size: 0, standardise: false}
trainer:
  max_epochs: 10

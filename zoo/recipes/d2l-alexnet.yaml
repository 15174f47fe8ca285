# The textbook's AlexNet on Fashion-MNIST, with its settings.
# Not run: it needs a GPU.
model:
  class_path: AlexNet
  init_args:
    variant: textbook
    init: xavier
    optimizer: sgd
    lr: 0.01
    schedule: constant
    warmup: 0
data:
  class_path: FashionMNIST
  init_args: {batch_size: 128, image_size: 224, val_size: 0, standardise: false}
trainer:
  max_epochs: 10

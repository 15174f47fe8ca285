# Aims at 94% on CIFAR-10 on one GPU.
# Not run: it needs a GPU.
model:
  class_path: ConvNet
  init_args:
    widths: [128, 384, 512]
    convs: 3
    pool_first: true
    global_pooling: true
    hidden: []
    optimizer: muon
    lr: 0.01
    weight_decay: 0.1
    label_smoothing: 0.2
    schedule: linear
data:
  class_path: CIFAR10
  init_args: {batch_size: 512, val_size: 2000, crop: 4, flip: true, cutout: 12}
trainer:
  max_epochs: 30

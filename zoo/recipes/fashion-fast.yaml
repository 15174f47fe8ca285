# Over 91% on Fashion-MNIST in seconds: two narrow stages that pool before BatchNorm.
# Measured: 91.83% test accuracy in 8.7 s on 2 cores of an AMD EPYC (AVX-512).
model:
  class_path: ConvNet
  init_args:
    widths: [16, 32]
    pool_first: true
    hidden: [128]
    label_smoothing: 0.1
    lr: 0.016
    weight_decay: 0.2
    schedule: linear
    warmup: 15%
data:
  class_path: FashionMNIST
trainer:
  max_epochs: 3

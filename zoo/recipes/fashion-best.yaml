# The most accurate Fashion-MNIST recipe: nine convolutions, with augmentation.
# Measured: 95.11% test accuracy in 3,470 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: ConvNet
  init_args:
    widths: [32, 96, 192]
    convs: 3
    hidden: []
    optimizer: muon
    lr: 0.01
    weight_decay: 0.1
    label_smoothing: 0.1
    schedule: linear
data:
  class_path: FashionMNIST
  init_args: {val_size: 2000, crop: 1, flip: true, cutout: 8}
trainer:
  max_epochs: 20
  precision: bf16-mixed

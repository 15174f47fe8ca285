# Past the ResNet-20 paper's accuracy on CIFAR-10, without test-time augmentation.
# Measured: 92.12% test accuracy in 1,788 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: ConvNet
  init_args:
    widths: [64, 128, 256]
    convs: 2
    pool_first: true
    global_pooling: true
    hidden: []
    optimizer: muon
    lr: 0.01
    weight_decay: 0.25
    label_smoothing: 0.2
    schedule: linear
data:
  class_path: CIFAR10
  init_args: {batch_size: 256, val_size: 2000, crop: 3, flip: true}
trainer:
  max_epochs: 18
  precision: bf16-mixed

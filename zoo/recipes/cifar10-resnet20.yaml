# The ResNet paper's smallest CIFAR-10 network, on a schedule short enough for a laptop.
# Measured: 86.95% test accuracy in 405 s on 2 cores of an AMD EPYC (AVX512).
model:
  class_path: ResNet
  init_args:
    depth: 20
    optimizer: nesterov
    lr: 0.2
    weight_decay: 0.0005
    label_smoothing: 0.1
    schedule: linear
    warmup: 15%
data:
  class_path: CIFAR10
  init_args: {crop: 4, flip: true}
trainer:
  max_epochs: 10

# LeNet with ReLU, max-pooling and BatchNorm on slightly turned and shifted MNIST digits.
# Measured: 99.50% test accuracy in 183 s on 1 core of an AMD EPYC (AVX2).
model:
  class_path: LeNet
  init_args:
    activation: relu
    pooling: max
    batch_norm: true
    init: xavier
    label_smoothing: 0.1
    lr: 0.006
    weight_decay: 0.05
data:
  class_path: MNIST
  init_args: {crop: 1, rotate: 10, scale: 0.1}
trainer:
  max_epochs: 12

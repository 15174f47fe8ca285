# The homework's network at a quarter of its width on Fashion-MNIST.
# Measured: 92.53% test accuracy in 130 s on 1 core of an AMD EPYC (AVX2).
model:
  class_path: FoodCNN
  init_args:
    optimizer: muon
    lr: 0.01
    weight_decay: 0.1
    label_smoothing: 0.1
    schedule: linear
data:
  class_path: FashionMNIST
trainer:
  max_epochs: 4

# The textbook's 784-256-10 perceptron on Fashion-MNIST.
# Measured: 90.12% ± 0.19 test accuracy over 3 seeds, each in 51 s on 1 core of an AMD EPYC (AVX2).
model:
  class_path: MLP
  init_args: {hidden: [256], dropout: 0.1, label_smoothing: 0.1, lr: 0.002, weight_decay: 0.1}
data:
  class_path: FashionMNIST
  init_args: {batch_size: 256}
trainer:
  max_epochs: 30

# Inception-v3 at a quarter of its width on Fashion-MNIST.
# Measured: 92.59% test accuracy in 567 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: InceptionV3
  init_args:
    dropout: 0.0
    optimizer: muon
    lr: 0.01
    weight_decay: 0.1
    label_smoothing: 0.1
    schedule: linear
data:
  class_path: FashionMNIST
trainer:
  max_epochs: 3

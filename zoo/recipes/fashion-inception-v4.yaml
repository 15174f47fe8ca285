# Inception-v4 at an eighth of its width on Fashion-MNIST.
# Measured: 92.84% test accuracy in 1,017 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: InceptionV4
  init_args:
    width: 0.125
    dropout: 0.0
    optimizer: muon
    lr: 0.01
    weight_decay: 0.1
    label_smoothing: 0.1
    schedule: linear
data:
  class_path: FashionMNIST
  init_args: {batch_size: 256}
trainer:
  max_epochs: 7

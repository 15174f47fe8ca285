# A small convolutional network on scikit-learn's digits, with no download.
# Measured: 99.44% test accuracy in 1.8 s on 2 cores of an AMD EPYC (AVX512).
model:
  class_path: ConvNet
  init_args: {widths: [32, 64], convs: 2, hidden: [], label_smoothing: 0.1, weight_decay: 0.05}
data:
  class_path: Digits
  init_args: {batch_size: 64, rotate: 10, scale: 0.1}
trainer:
  max_epochs: 20

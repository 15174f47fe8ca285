# A Vision Transformer of four blocks over sixteen patches of Fashion-MNIST.
# Measured: 89.23% test accuracy in 239 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: ViT
  init_args:
    patch_size: 7
    optimizer: muon
    lr: 0.005
    weight_decay: 0.1
    label_smoothing: 0.1
    schedule: linear
data:
  class_path: FashionMNIST
trainer:
  max_epochs: 6
  precision: bf16-mixed

# The network of rts-transformer without the transformer, and with more parameters, to compare with.
# Measured: 98.93% test accuracy in 512 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: SpatialTransformerNet
  init_args:
    transformers: 0
    optimizer: muon
    lr: 0.01
    weight_decay: 0.1
    label_smoothing: 0.05
    schedule: linear
data:
  class_path: DistortedMNIST
  init_args: {distortion: rts}
trainer:
  max_epochs: 10

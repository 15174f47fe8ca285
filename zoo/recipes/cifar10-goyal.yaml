# Goyal's large-batch recipe on ResNet-20: batch 1,024 with a linearly scaled rate, warm-up and zero last gammas.
# Measured: 71.48% test accuracy in 804 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: ResNet
  init_args:
    depth: 20
    zero_gamma: true
    optimizer: nesterov
    lr: 0.1  # for the data's batch of 128
    weight_decay: 0.0005
    label_smoothing: 0.1
    schedule: linear
    warmup: 25%
data:
  class_path: CIFAR10
  init_args: {batch_size: 128, crop: 4, flip: true}
trainer:
  max_epochs: 6
  precision: bf16-mixed
  callbacks:
    - class_path: BatchSizeAblation
      init_args: {batch_size: 1024, scaling: linear, max_batch_size: 128}  # BatchNorm sees 128, as if on 8 workers

# ResNet-50 on ImageNet as in Goyal et al. 2017. Add --data.path IMAGENET.
# Not run: it needs ImageNet and many GPUs.
# Training windows are cut from each photo's central square at 224 pixels, where the paper cuts from the whole photo.
model:
  class_path: ResNet
  init_args:
    depth: 50
    zero_gamma: true
    optimizer: nesterov
    lr: 0.0125  # for a batch of 32, which is 0.1 for 256
    weight_decay: 0.0001
    schedule: step-imagenet
    warmup: 5ep
data:
  class_path: ImageFolder
  init_args: {batch_size: 32, image_size: 224, center_crop: 1.0, area: 0.08, flip: true}
trainer:
  max_epochs: 90
  callbacks:
    - class_path: BatchSizeAblation
      init_args: {batch_size: 8192, scaling: linear, max_batch_size: 32}  # on any number of GPUs, BatchNorm sees 32

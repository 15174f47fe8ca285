# A pretrained ResNet-18 on your photos: first the head, then everything. Add --data.path PHOTOS.
model:
  class_path: ResNet
  init_args:
    pretrained: timm/resnet18.a1_in1k
data:
  class_path: ImageFolder
  init_args: {flip: true}
trainer:
  max_epochs: 10

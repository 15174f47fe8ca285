# The homework's network on Food-11, with augmentation and a longer schedule.
# Not run: it needs data that takes a Kaggle login.
model:
  class_path: FoodCNN
  init_args:
    weight_decay: 0.05
    label_smoothing: 0.1
    lr: 0.001
data:
  class_path: Food11
  init_args: {area: 0.35, flip: true, rotate: 15, mixup: 0.2}
trainer:
  max_epochs: 100

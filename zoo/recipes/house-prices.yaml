# Ridge regression of the logarithm of house prices, with Huber's loss.
# Not run: it needs a GPU.
model:
  class_path: LinearRegression
  init_args:
    loss: huber
    delta: 0.2
    optimizer: adam
    lr: 0.01
    weight_decay: 0.005
data:
  class_path: HousePrices
trainer:
  max_epochs: 40

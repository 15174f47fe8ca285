# GAT on Cora, with the standard split.
# Not run: it needs a GPU.
model:
  class_path: GAT
data:
  class_path: Cora
trainer:
  max_epochs: 300

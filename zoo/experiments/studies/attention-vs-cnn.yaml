# ViT against a CNN as the data grows; self-attention built to equal a convolution.
claim: >-
  A convolution is a special case of self-attention. The narrower model wins on little data, and its lead shrinks as the
  data grows (Dosovitskiy et al. 2021).
seeds: 3
quick: --data.val_size 20 --trainer.max_steps 2
flags: --data FashionMNIST --data.batch_size 50 --trainer.max_steps 600 --trainer.check_val_every_n_epoch 1000000 --trainer.enable_checkpointing false
parts:
  growth:
    title: 600 updates
    arms:
      CNN: --model ConvNet --model.widths [16,32,64] --model.pool_first true
      ViT: --model ViT --model.depth 2 --model.patch_size 7 --model.width 0.375 --model.lr 0.003
    set:
      data.train_size: [300, 1500, 30000]
  built: {title: Nine heads against a 3x3 convolution, measure: images.attention_as_convolution}
checks:
  - {says: Sharp heads give a convolution's output to 1e-9, part: built, metric: largest error, alike: sharp, than: 0, within: 1.0e-9}
  - {says: "On 300 images, the CNN wins", part: growth, metric: val/accuracy, higher: "CNN, train_size=300", than: "ViT, train_size=300"}
  - {says: "On 30,000 its lead is smaller", part: growth, metric: val/accuracy, higher: "CNN, train_size=300 - ViT, train_size=300", than: "CNN, train_size=30000 - ViT, train_size=30000"}
figure:
  - - {part: growth, title: "Fashion-MNIST: validation accuracy (%)", metrics: {"": val/accuracy}, across: data.train_size, xlabel: images}
    - {part: built, title: "Where one pixel's soft heads look", map: weights, of: soft}
    - {part: built, title: "Its sharp heads", map: weights, of: sharp}

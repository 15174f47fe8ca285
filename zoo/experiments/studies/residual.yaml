# Plain against residual networks as depth grows; deleting a block from each.
claim: >-
  A deeper plain network fits even its training data worse, and shortcuts cure that (He et al. 2015). A residual network
  survives the loss of a block, and a plain one does not (Veit et al. 2016).
seeds: 3
quick: --data Digits --data.image_size 4 --data.train_size 20 --data.val_size 20 --trainer.max_epochs 1
flags: >-
  --model ResNet --model.width 0.5 --data FashionMNIST --data.image_size 14 --data.train_size 6000 --data.val_size 1000
  --data.batch_size 64 --trainer.max_epochs 2 --trainer.check_val_every_n_epoch 1000000
parts:
  depth:
    title: Depth and shortcuts
    arms: {plain: --model.shortcuts false, residual: ""}
    set:
      model.depth: [20, 56]
  deleted: {title: With one block deleted, measure: depth.without_a_block, of: depth}
checks:
  - {says: "Plain, 56 layers fit the training data worse than 20", part: depth, metric: train/accuracy, higher: "plain, depth=20", than: "plain, depth=56"}
  - {says: "At 56 layers, shortcuts fit it better", part: depth, metric: train/accuracy, higher: "residual, depth=56", than: "plain, depth=56"}
  - {says: They validate better too, part: depth, metric: val/accuracy, higher: "residual, depth=56", than: "plain, depth=56"}
  - {says: "At 20 layers, deleting a block costs the plain network more", part: deleted, metric: lost accuracy, higher: "plain, depth=20", than: "residual, depth=20"}
figure:
  - - {part: depth, title: Training accuracy (%), metrics: {"": train/accuracy}, across: model.depth, xlabel: layers}
    - {part: depth, title: Validation accuracy (%), metrics: {"": val/accuracy}, across: model.depth, xlabel: layers}
    - {part: deleted, title: Without one block (%), lines: by block, xlabel: "its place, from first to last"}

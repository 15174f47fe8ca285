# L1, L2 and Huber under outliers; cross-entropy against squared error for classes.
claim: >-
  Outliers pull a fit by L2 far more than one by L1 or Huber's loss. For classes, squared error is flat where the answer
  is most wrong, so it trains more slowly than cross-entropy.
seeds: 5
parts:
  outliers:
    title: A tenth of the targets are outliers
    flags: >-
      --model LinearRegression --model.delta 0.1 --data SyntheticRegression --data.noise 0.5 --data.outliers 0.1
      --data.draw null --trainer.max_epochs 10 --trainer.check_val_every_n_epoch 1000000 --trainer.enable_checkpointing false
    quick: --trainer.max_epochs 1
    arms: {l2: --model.loss l2, l1: --model.loss l1, huber: --model.loss huber}
  classes:
    title: The loss for classes
    flags: --data Digits --trainer.max_epochs 8 --trainer.enable_checkpointing false
    arms:
      cross-entropy: --model MLP --model.optimizer sgd --model.hidden [64]
      squared error: --model zoo.experiments.lab.stand_ins.SquaredErrorMLP --model.optimizer sgd --model.hidden [64]
  shapes: {title: Two logits, measure: surfaces.loss_shapes}
checks:
  - {says: "L1 has a lower error than L2 on clean rows", part: outliers, metric: val/rmse, higher: l2, than: l1}
  - {says: "So has Huber's loss", part: outliers, metric: val/rmse, higher: l2, than: huber}
  - {says: "Where most wrong, cross-entropy is steeper (decades)", part: shapes, metric: log slope where most wrong, higher: cross-entropy, than: squared error}
  - {says: Cross-entropy converges sooner, part: classes, metric: mean val/accuracy, higher: cross-entropy, than: squared error}
figure:
  - - {part: shapes, title: Regression losses, lines: shape, xlabel: error}
    - {part: outliers, title: RMSE on clean rows, metrics: {"": val/rmse}}
    - {part: classes, title: "Digits: validation accuracy (%)", curves: val/accuracy}
  - - {part: shapes, title: Cross-entropy, map: surface, of: cross-entropy, xlabel: the right logit, ylabel: a wrong logit}
    - {part: shapes, title: Squared error, map: surface, of: squared error, xlabel: the right logit}

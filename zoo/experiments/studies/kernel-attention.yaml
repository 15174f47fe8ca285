# Average, fixed and learned kernels, with their heat maps.
claim: >-
  Weighting the training targets by nearness beats their plain average. Learning the kernel's width makes the attention
  sharper, and the fit closer.
seeds: 5
quick: --trainer.max_epochs 1
flags: >-
  --model NadarayaWatson --data NoisySine --data.standardise false --data.draw null --data.batch_size 50
  --trainer.max_epochs 30 --trainer.check_val_every_n_epoch 1000000
parts:
  sine:
    title: 50 noisy points
    arms: {average: --model.kernel average, fixed: --model.kernel fixed, learned: --model.kernel learned}
  kernels: {title: The kernels, measure: boundaries.kernels, of: sine}
checks:
  - {says: The fixed kernel has a lower error than the average, part: sine, metric: val/rmse, higher: average, than: fixed}
  - {says: The learned one has a lower error still, part: sine, metric: val/rmse, higher: fixed, than: learned}
  - {says: Its largest weights are larger, part: kernels, metric: largest weight, higher: learned, than: fixed}
figure:
  - - {part: kernels, title: The fits, lines: curve, dots: rows, one_seed: true, xlabel: x}
    - {part: sine, title: RMSE against the true curve, metrics: {"": val/rmse}}
  - - {part: kernels, title: "Average: weights", map: weights, of: average, xlabel: &k training rows in order of x, ylabel: the query's x}
    - {part: kernels, title: Fixed, map: weights, of: fixed, xlabel: *k}
    - {part: kernels, title: Learned, map: weights, of: learned, xlabel: *k}

# Paths on a two-parameter surface, with and without normalised features; then a real network.
claim: >-
  In a narrow valley plain descent crawls. Momentum, a rate for each parameter, and decay all do better, and normalising
  the features removes the valley. On a real network, momentum and the adaptive methods converge sooner too.
seeds: 4
parts:
  surface: {title: Least squares after 60 steps, measure: surfaces.optimizer_paths}
  network:
    title: Each optimizer at its default rate
    flags: >-
      --model MLP --model.hidden [128] --model.schedule constant --model.warmup 0 --data FashionMNIST --data.val_size 2000
      --trainer.max_epochs 2 --trainer.val_check_interval 0.2 --trainer.enable_checkpointing false
    quick: --data Digits --data.val_size 100 --trainer.max_epochs 1
    arms:
      plain: --model.optimizer sgd
      momentum: --model.optimizer momentum
      AdaGrad: --model.optimizer adagrad
      RMSProp: --model.optimizer rmsprop
      Adam: --model.optimizer adam
      decay: --model.optimizer adam --model.schedule linear
checks:  # on the surface, in decades of the loss that is left
  - {says: "In the valley, momentum beats plain descent", part: surface, metric: &left log loss left, higher: "plain, raw", than: "momentum, raw"}
  - {says: AdaGrad does, part: surface, metric: *left, higher: "plain, raw", than: "AdaGrad, raw"}
  - {says: RMSProp does, part: surface, metric: *left, higher: "plain, raw", than: "RMSProp, raw"}
  - {says: Adam does, part: surface, metric: *left, higher: "plain, raw", than: "Adam, raw"}
  - {says: Decay improves on Adam, part: surface, metric: *left, higher: "Adam, raw", than: "decay, raw"}
  - {says: Normalising helps plain descent, part: surface, metric: *left, higher: "plain, raw", than: "plain, normalised"}
  - {says: "On the network, momentum converges sooner than plain descent", part: network, metric: mean val/accuracy, higher: momentum, than: plain}
  - {says: Adam does, part: network, metric: mean val/accuracy, higher: Adam, than: plain}
  - {says: Decay ends higher than a constant rate, part: network, metric: val/accuracy, higher: decay, than: Adam}
figure:
  - - {part: surface, title: Raw features, map: surface, of: raw, lines: raw, arms: ["plain, raw", "momentum, raw", "AdaGrad, raw", "RMSProp, raw", "Adam, raw", "decay, raw"], xlabel: w1, ylabel: w2}
    - {part: surface, title: Normalised features, map: surface, of: normalised, lines: normalised, arms: ["plain, normalised", "momentum, normalised", "AdaGrad, normalised", "RMSProp, normalised", "Adam, normalised", "decay, normalised"], xlabel: w1}
  - - {part: network, title: "Fashion-MNIST: training loss", curves: step/loss}
    - {part: network, title: Validation accuracy (%), curves: val/accuracy}

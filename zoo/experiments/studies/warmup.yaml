# No warm-up against warm-up against RAdam, as the learning rate rises.
claim: >-
  At a low rate Adam needs no warm-up. As the rate rises, training without one suffers first, and RAdam protects it as a
  warm-up does (Liu et al. 2019).
seeds: 5
flags: >-
  --model LeNet --model.activation relu --model.pooling max --model.optimizer adam --data FashionMNIST
  --trainer.max_epochs 2 --trainer.callbacks+=WarmupAblation --trainer.callbacks.steps=0
parts:
  fashion:
    title: Warm-up x rate
    arms:
      none: ""
      warm-up: --trainer.callbacks.steps=20%
      RAdam: --model.optimizer radam
    set:
      model.lr: [0.003, 0.01, 0.03, 0.1]
checks:
  - {says: "At 0.003, warm-up changes less than 1 point", part: fashion, metric: val/accuracy, alike: "warm-up, lr=0.003", than: "none, lr=0.003", within: 0.01}
  - {says: "At 0.03, warm-up beats none", part: fashion, metric: val/accuracy, higher: "warm-up, lr=0.03", than: "none, lr=0.03"}
  - {says: "At 0.03, RAdam beats none", part: fashion, metric: val/accuracy, higher: "RAdam, lr=0.03", than: "none, lr=0.03"}
  - {says: "At 0.1, warm-up beats none", part: fashion, metric: val/accuracy, higher: "warm-up, lr=0.1", than: "none, lr=0.1"}
  - {says: "At 0.1, RAdam beats none", part: fashion, metric: val/accuracy, higher: "RAdam, lr=0.1", than: "none, lr=0.1"}
figure:
  - - {part: fashion, title: "Fashion-MNIST: validation accuracy (%)", metrics: {"": val/accuracy}, across: model.lr, xlabel: learning rate}
    - {part: fashion, title: Peak update-to-weight ratio, metrics: {"": warmup/peak_update_ratio}, across: model.lr, xlabel: learning rate}

# Batch 256 against a tenth of the data: the test gap and the sharpness of the minimum.
claim: >-
  Trained until both fit the training data, a large batch ends in a sharper minimum than a small one, and does worse on
  test data (Keskar et al. 2016).
seeds: 3
test: true
flags: --model.optimizer adam --model.lr 0.003 --trainer.check_val_every_n_epoch 5 --trainer.callbacks+=Sharpness
parts:
  mnist:
    title: Sharp minima
    flags: --model MLP --data MNIST --trainer.max_epochs 40
    arms: &arms
      "256": --trainer.callbacks+=BatchSizeAblation --trainer.callbacks.batch_size=256
      10%: >-
        --trainer.callbacks+=BatchSizeAblation --trainer.callbacks.batch_size=10%
        --trainer.callbacks+=LossLine --trainer.callbacks.checkpoint={first}/checkpoints/last.ckpt
  cifar10:
    title: Sharp minima
    flags: >-
      --model ConvNet --model.widths [16,32,64] --model.pool_first true --data CIFAR10 --data.train_size 10000
      --trainer.max_epochs 60
    arms: *arms
checks:
  - {says: "MNIST: both fit the training data, to within 1 point", part: mnist, metric: train/accuracy, alike: "256", than: 10%, within: 0.01}
  - {says: "MNIST: batch 256 tests better", part: mnist, metric: test/accuracy, higher: "256", than: 10%}
  - {says: "MNIST: the large batch's minimum is sharper", part: mnist, metric: sharpness/value, higher: 10%, than: "256"}
  - {says: "CIFAR-10: both fit the training data, to within 1 point", part: cifar10, metric: train/accuracy, alike: "256", than: 10%, within: 0.01}
  - {says: "CIFAR-10: batch 256 tests better", part: cifar10, metric: test/accuracy, higher: "256", than: 10%}
  - {says: "CIFAR-10: the large batch's minimum is sharper", part: cifar10, metric: sharpness/value, higher: 10%, than: "256"}
figure:
  - - {part: mnist, title: "MNIST: training minus test (points)", metrics: &gap {gap: train/accuracy - test/accuracy}}
    - {part: mnist, title: Sharpness, metrics: &sharpness {sharpness: sharpness/value}}
    - {part: mnist, title: Loss on the line through both}
  - - {part: cifar10, title: "CIFAR-10: training minus test (points)", metrics: *gap, xlabel: batch size}
    - {part: cifar10, title: Sharpness, metrics: *sharpness, xlabel: batch size}
    - {part: cifar10, title: Loss on the line through both}

# Time and accuracy from one sample to the full batch, on MNIST and CIFAR-10.
claim: >-
  A larger batch makes each update slower and each epoch faster. At a fixed rate and number of epochs, it ends at a
  lower accuracy, on the training data too.
seeds: 3
flags: --model.optimizer adam --model.lr 0.001 --model.schedule constant --model.warmup 0
parts:
  mnist:
    title: Batch size
    flags: --model MLP --data MNIST --data.train_size 20000 --trainer.max_epochs 3
    ablation: batch-size
    values: [1, 10, 100, 1000, full]
  cifar10:
    title: Batch size
    flags: >-
      --model LeNet --model.activation relu --model.pooling max --data CIFAR10 --data.train_size 10000
      --trainer.max_epochs 3
    ablation: batch-size
    values: [1, 10, 100, 1000, full]
checks:
  - {says: "MNIST: a full batch's update takes longer than one sample's", part: mnist, metric: batch/seconds_per_update, higher: full, than: "1"}
  - {says: "MNIST: an epoch takes longer at batch 1 than at the full batch", part: mnist, metric: batch/seconds_per_epoch, higher: "1", than: full}
  - {says: "MNIST: batch 10 validates better than the full batch", part: mnist, metric: val/accuracy, higher: "10", than: full}
  - {says: "MNIST: batch 10 also fits the training data better", part: mnist, metric: train/accuracy, higher: "10", than: full}
  - {says: "CIFAR-10: a full batch's update takes longer than one sample's", part: cifar10, metric: batch/seconds_per_update, higher: full, than: "1"}
  - {says: "CIFAR-10: an epoch takes longer at batch 1 than at the full batch", part: cifar10, metric: batch/seconds_per_epoch, higher: "1", than: full}
  - {says: "CIFAR-10: batch 10 validates better than the full batch", part: cifar10, metric: val/accuracy, higher: "10", than: full}
  - {says: "CIFAR-10: batch 10 also fits the training data better", part: cifar10, metric: train/accuracy, higher: "10", than: full}
figure:
  - - {part: mnist, title: "MNIST: seconds", metrics: &times {per update: batch/seconds_per_update, per epoch: batch/seconds_per_epoch}}
    - {part: mnist, title: "MNIST: accuracy (%)", metrics: &scores {training: train/accuracy, validation: val/accuracy}}
  - - {part: cifar10, title: "CIFAR-10: seconds", metrics: *times, xlabel: batch size}
    - {part: cifar10, title: "CIFAR-10: accuracy (%)", metrics: *scores, xlabel: batch size}

# Speed of convergence with sigmoid and ReLU, before and after the activation, and with tiny batches.
claim: >-
  BatchNorm makes training converge sooner, with sigmoids and with ReLUs, whether it stands before or after the
  activation (Ioffe and Szegedy 2015). With tiny batches it breaks down, and GroupNorm does better.
seeds: 4
flags: --model LeNet --model.optimizer sgd --model.lr 0.1 --model.warmup 0 --data FashionMNIST --trainer.max_epochs 2
parts:
  sigmoid:
    title: BatchNorm with sigmoids
    flags: --model.activation sigmoid --trainer.val_check_interval 0.2
    ablation: batchnorm
    values: [none, before, after]
  relu:
    title: BatchNorm with ReLUs
    flags: --model.activation relu --trainer.val_check_interval 0.2
    ablation: batchnorm
    values: [none, before, after]
  tiny:
    title: Tiny batches
    flags: --model.activation relu --model.lr 0.02 --data.train_size 4000
    ablation: batchnorm
    values: [none, before, group]
    set:
      data.batch_size: [2, 8, 32]
checks:  # convergence is the mean of ten validations during training
  - {says: "With sigmoids, BatchNorm converges sooner", part: sigmoid, metric: mean val/accuracy, higher: before, than: none}
  - {says: "Also after the sigmoid", part: sigmoid, metric: mean val/accuracy, higher: after, than: none}
  - {says: "With ReLUs, BatchNorm converges sooner", part: relu, metric: mean val/accuracy, higher: before, than: none}
  - {says: "Before or after the ReLU, it ends within 1 point", part: relu, metric: val/accuracy, alike: before, than: after, within: 0.01}
  - {says: "BatchNorm does better at batch 32 than at 2", part: tiny, metric: val/accuracy, higher: "before, batch_size=32", than: "before, batch_size=2"}
  - {says: "At batch 2, GroupNorm beats BatchNorm", part: tiny, metric: val/accuracy, higher: "group, batch_size=2", than: "before, batch_size=2"}
figure:
  - - {part: sigmoid, title: "Sigmoid: validation accuracy (%)", curves: val/accuracy}
    - {part: relu, title: ReLU, curves: val/accuracy}
    - {part: tiny, title: "ReLU, tiny batches", metrics: {"": val/accuracy}, across: data.batch_size, xlabel: batch size}

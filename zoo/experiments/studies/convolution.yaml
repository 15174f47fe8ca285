# An MLP against a CNN; small deep kernels against large shallow ones; with and without pooling.
claim: >-
  A CNN beats an MLP that has more parameters. Two 3x3 convolutions see as far as one of 5x5, and do better. Pooling is
  not needed: strided convolutions do as well.
seeds: 4
flags: --data FashionMNIST --data.train_size 10000 --data.batch_size 64 --trainer.max_epochs 3 --trainer.check_val_every_n_epoch 1000000 --trainer.enable_checkpointing false
parts:
  fashion:
    title: 10,000 images
    arms:
      MLP: --model MLP
      one 5x5: --model ConvNet --model.widths [8,16,32] --model.kernel_size 5
      two 3x3: --model ConvNet --model.widths [8,16,32] --model.convs 2
      pooled: --model ConvNet --model.widths [8,16,32] --model.convs 2 --model.global_pooling true
      strided: --model ConvNet --model.widths [8,16,32] --model.convs 2 --model.pooling none
checks:
  - {says: The CNN beats the MLP, part: fashion, metric: val/accuracy, higher: one 5x5, than: MLP}
  - {says: It has fewer parameters, part: fashion, metric: model/parameters, higher: MLP, than: one 5x5}
  - {says: Two 3x3 beat one 5x5, part: fashion, metric: val/accuracy, higher: two 3x3, than: one 5x5}
  - {says: Strides come within 1 point of pooling, part: fashion, metric: val/accuracy, alike: strided, than: pooled, within: 0.01}
figure:
  - - {part: fashion, title: "Fashion-MNIST: accuracy (%)", metrics: {training: train/accuracy, validation: val/accuracy}}
    - {part: fashion, title: Parameters, metrics: {"": model/parameters}}

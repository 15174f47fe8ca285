# How much of a large batch's loss scaling, warm-up, LARS, LAMB, Akiba's blend and SWAP win back.
claim: >-
  In the same number of epochs, a batch 16 times as large loses accuracy at an unchanged rate. A scaled rate with
  warm-up wins it back (Goyal et al. 2017), and LARS, LAMB, Akiba's blend and SWAP help as well.
seeds: 4
flags: >-
  --model ConvNet --model.widths [16,32,64] --model.pool_first true --model.optimizer momentum --model.warmup 0
  --model.weight_decay 0.0005 --data CIFAR10 --data.train_size 20000 --data.batch_size 64 --data.flip true
  --data.crop 2 --trainer.max_epochs 10 --trainer.callbacks+=BatchSizeAblation --trainer.callbacks.batch_size=1024
parts:
  cifar10:
    title: Batch 64 against 1,024
    arms:  # every optimizer starts from its default rate, which is then scaled
      batch 64: --trainer.callbacks.batch_size=64
      fixed rate: ""
      scaled: --trainer.callbacks.scaling=linear
      scaled + warm-up: --trainer.callbacks.scaling=linear --model.warmup 20%
      LARS: --trainer.callbacks.scaling=sqrt --model.warmup 20% --model.optimizer lars
      LAMB: --trainer.callbacks.scaling=sqrt --model.warmup 20% --model.optimizer lamb
      Akiba: --trainer.callbacks.scaling=linear --model.optimizer akiba
      SWAP: >-  # eight epochs with the large batch, then two for each copy, as if they ran in parallel
        --trainer.callbacks.scaling=linear --model.warmup 20% --trainer.max_epochs 8
        --trainer.callbacks+=SWAP --trainer.callbacks.epochs=2 --trainer.callbacks.batch_size=64
checks:
  - {says: "At a fixed rate, batch 1,024 loses to batch 64", part: cifar10, metric: val/accuracy, higher: batch 64, than: fixed rate}
  - {says: "Warm-up helps the scaled rate", part: cifar10, metric: val/accuracy, higher: scaled + warm-up, than: scaled}
  - {says: "Scaling with warm-up beats the fixed rate", part: cifar10, metric: val/accuracy, higher: scaled + warm-up, than: fixed rate}
  - {says: "It comes within 1 point of batch 64", part: cifar10, metric: val/accuracy, alike: scaled + warm-up, than: batch 64, within: 0.01}
  - {says: "LARS beats the fixed rate", part: cifar10, metric: val/accuracy, higher: LARS, than: fixed rate}
  - {says: "LAMB beats the fixed rate", part: cifar10, metric: val/accuracy, higher: LAMB, than: fixed rate}
  - {says: "Akiba's blend beats the fixed rate", part: cifar10, metric: val/accuracy, higher: Akiba, than: fixed rate}
  - {says: "SWAP beats the fixed rate", part: cifar10, metric: val/accuracy, higher: SWAP, than: fixed rate}
figure:
  - - {part: cifar10, title: "CIFAR-10 accuracy (%): batch 64, then seven ways to train at 1,024", metrics: {training: train/accuracy, validation: val/accuracy}}

# A deep and a wide network of equal parameters, and how much data each needs.
claim: On a pattern that repeats, a deep network beats a wide one with as many parameters, and needs less data.
seeds: 4
quick: --trainer.max_steps 3
flags: >-
  --model MLP --model.lr 0.02 --data XOR --data.cells 4 --data.draw null --data.batch_size 125 --trainer.max_steps 1200
  --trainer.check_val_every_n_epoch 1000000 --trainer.enable_checkpointing false
parts:
  board:
    title: A 4x4 chessboard, with 897 or 898 parameters
    arms: {wide: "--model.hidden [179]", deep: "--model.hidden [16,16,16,16]"}
    set:
      data.samples: [250, 1000, 4000]
checks:
  - {says: "With 4,000 samples, deep beats wide", part: board, metric: val/accuracy, higher: "deep, samples=4000", than: "wide, samples=4000"}
  - {says: With 250 too, part: board, metric: val/accuracy, higher: "deep, samples=250", than: "wide, samples=250"}
  - {says: "Deep with 1,000 beats wide with 4,000", part: board, metric: val/accuracy, higher: "deep, samples=1000", than: "wide, samples=4000"}
figure:
  - - {part: board, title: Training accuracy (%), metrics: {"": train/accuracy}, across: data.samples, xlabel: samples}
    - {part: board, title: Validation accuracy (%), metrics: {"": val/accuracy}, across: data.samples, xlabel: samples}

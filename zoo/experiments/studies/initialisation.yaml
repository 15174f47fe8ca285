# Vanishing and exploding gradients by depth, activation, Xavier, He and clipping.
claim: >-
  Gradients vanish through many sigmoids and explode through large weights. Xavier's draw keeps them through tanh and He's
  through ReLUs, which lets a deep network train. Clipping saves a run whose gradients explode.
seeds: 5
flags: >-
  --model MLP --model.hidden [64,64,64,64,64,64,64,64,64,64,64,64,64,64,64,64,64,64,64,64] --model.optimizer sgd
  --model.warmup 0 --data Digits --trainer.max_epochs 6 --trainer.enable_checkpointing false
parts:
  new: {title: Gradients in new networks, measure: depth.gradients}
  deep:
    title: Twenty layers of ReLUs
    flags: --model.lr 0.03
    arms: {xavier: --model.init xavier, he: --model.init he}
  clipping:
    title: The same at ten times the rate
    flags: --model.lr 0.3
    arms: {unclipped: "", clipped: --trainer.gradient_clip_val 1}
checks:
  - {says: Through 30 sigmoids a gradient loses over 10 decades, part: new, metric: &m decades over 30 layers, higher: -10, than: "sigmoid, xavier"}
  - {says: Through unit normal weights it gains over 10, part: new, metric: *m, higher: "relu, unit normal", than: 10}
  - {says: Xavier keeps it within a decade through tanh, part: new, metric: *m, alike: "tanh, xavier", than: 0, within: 1}
  - {says: He does through ReLUs, part: new, metric: *m, alike: "relu, he", than: 0, within: 1}
  - {says: Twenty ReLU layers train better from He's draw, part: deep, metric: val/accuracy, higher: he, than: xavier}
  - {says: At a high rate clipping helps, part: clipping, metric: val/accuracy, higher: clipped, than: unclipped}
figure:
  - - {part: new, title: Growth of a gradient (decades), lines: by depth, xlabel: layers}
    - {part: deep, title: Validation accuracy (%), curves: val/accuracy}
    - {part: clipping, title: At ten times the rate, curves: val/accuracy}

# Reading from both ends is good at filling a gap, and useless at generating.
claim: >-
  A network that reads from both ends fills a gap better than one that reads forwards. As a next-token model it sees its
  target: its perplexity looks perfect, and it cannot write.
seeds: 3
quick: --trainer.max_steps 2
flags: --data TimeMachine --trainer.max_epochs 3 --trainer.check_val_every_n_epoch 1000000
parts:
  novel:
    title: A character from the text around it
    arms:
      forwards: --model LSTM --model.hidden 128
      fills a gap: --model zoo.experiments.lab.stand_ins.BidirectionalLM --model.hidden 128 --model.gap true
      sees its target: --model zoo.experiments.lab.stand_ins.BidirectionalLM --model.hidden 128
  writing: {title: A character from those before it, measure: text.writing, of: novel}
checks:
  - {says: Both sides fill a gap better than one, part: novel, metric: val/perplexity, higher: forwards, than: fills a gap}
  - {says: "Seeing its target, a model has a perplexity below 1.1", part: novel, metric: val/perplexity, higher: 1.1, than: sees its target}
  - {says: "In writing, it is worse than the forward model", part: writing, metric: perplexity, higher: sees its target, than: forwards}
figure:
  - - {part: novel, title: Perplexity as validation measures it, metrics: {"": val/perplexity}}
    - {part: writing, title: Perplexity with only the past, metrics: {"": perplexity}}

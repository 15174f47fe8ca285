# Heads, position encodings, cost against an RNN, and warm-up for a post-norm Transformer.
claim: >-
  Self-attention does better with several heads, and needs to be told positions. Its cost for each token grows with the
  length, unlike an RNN's. A post-norm Transformer needs a warm-up (Xiong et al. 2020).
seeds: 3
quick: --trainer.max_steps 2 --trainer.limit_val_batches 1
flags: --data TimeMachine --data.steps 32 --data.sampling random --model TransformerLM --model.dropout 0 --trainer.check_val_every_n_epoch 1000000 --trainer.enable_checkpointing false
parts:
  design:
    title: Heads and positions
    flags: --model.width 64 --model.hidden 128 --model.layers 1 --model.lr 0.01 --trainer.max_epochs 3
    arms:
      sinusoidal: ""
      one head: --model.heads 1
      none: --model.positions none
      learned: --model.positions learned
      FLOATER: --model.positions floater
  warmup:
    title: Six post-norm blocks
    flags: --model.width 48 --model.hidden 96 --model.layers 6 --model.norm post --model.lr 0.01 --trainer.max_epochs 1
    arms: {no warm-up: --model.warmup 0, warm-up: --model.warmup 30%}
  cost: {title: Cost for each token, measure: text.cost}
checks:
  - {says: Four heads reach a lower perplexity than one, part: design, metric: val/perplexity, higher: one head, than: sinusoidal}
  - {says: Sinusoidal positions beat none, part: design, metric: val/perplexity, higher: none, than: sinusoidal}
  - {says: Learned ones do, part: design, metric: val/perplexity, higher: none, than: learned}
  - {says: FLOATER's do, part: design, metric: val/perplexity, higher: none, than: FLOATER}
  - {says: "From 16 tokens to 4,096, attention's cost grows by more than an LSTM's", part: cost, metric: growth, higher: self-attention, than: BiLSTM}
  - {says: Warm-up helps a post-norm Transformer, part: warmup, metric: val/perplexity, higher: no warm-up, than: warm-up}
figure:
  - - {part: design, title: "The Time Machine: perplexity", metrics: {"": val/perplexity}}
    - {part: cost, title: Microseconds a token, lines: by length, log: xy, xlabel: length}
    - {part: warmup, title: "Post-norm: training loss", curves: step/loss}

# A Transformer on The Time Machine by characters, with the last tenth held out.
# Measured: 3.85 test perplexity in 140 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: TransformerLM
  init_args:
    optimizer: muon
    lr: 0.01
    weight_decay: 0.3
    schedule: linear
data:
  class_path: TimeMachine
  init_args: {steps: 64, sampling: random}
trainer:
  max_epochs: 20
  precision: bf16-mixed

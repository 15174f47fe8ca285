# A GRU on The Time Machine by characters, with the last tenth held out.
# Measured: 3.93 test perplexity in 174 s on 1 core of an AMD EPYC (AVX2).
model:
  class_path: GRU
  init_args:
    dropout: 0.2
    optimizer: muon
    lr: 0.01
    weight_decay: 0.3
    schedule: linear
data:
  class_path: TimeMachine
  init_args: {steps: 48}
trainer:
  max_epochs: 15
  precision: bf16-mixed

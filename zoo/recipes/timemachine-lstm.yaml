# An LSTM on The Time Machine by characters, with the last tenth held out.
# Measured: 3.76 test perplexity in 245 s on 2 cores of an AMD EPYC (AVX2).
model:
  class_path: LSTM
  init_args:
    hidden: 384
    embedding: 128
    dropout: 0.4
    optimizer: muon
    lr: 0.01
    weight_decay: 0.3
    schedule: linear
data:
  class_path: TimeMachine
  init_args: {steps: 48}
trainer:
  max_epochs: 20
  precision: bf16-mixed

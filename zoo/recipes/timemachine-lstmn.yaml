# An LSTM that attends over its past, on The Time Machine by characters, with the last tenth held out.
# Measured: 4.04 test perplexity in 246 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: LSTMN
  init_args:
    memory: 3
    dropout: 0.2
    optimizer: muon
    lr: 0.01
    weight_decay: 0.3
    schedule: linear
data:
  class_path: TimeMachine
  init_args: {steps: 24, batch_size: 64}
trainer:
  max_epochs: 12
  precision: bf16-mixed

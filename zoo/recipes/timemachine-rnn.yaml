# A plain RNN on The Time Machine by characters, with the last tenth held out.
# Measured: 4.04 ± 0.02 test perplexity over 3 seeds, each in 98 s on 1 core of an AMD EPYC (AVX2).
model:
  class_path: RNN
  init_args:
    hidden: 384
    optimizer: muon
    lr: 0.005
    weight_decay: 0.3
    schedule: linear
data:
  class_path: TimeMachine
  init_args: {steps: 48}
trainer:
  max_epochs: 15
  precision: bf16-mixed

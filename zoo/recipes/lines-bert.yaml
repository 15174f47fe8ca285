# BERT-base fine-tuned for the parts of speech in English LinES.
# Measured: 97.74% test accuracy in 1,374 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: BERTTagger
  init_args:
    pretrained: google-bert/bert-base-cased
    lr: 0.0001
    weight_decay: 0.01
    schedule: linear
    warmup: 10%
data:
  class_path: CoNLLU
trainer:
  max_epochs: 3
  precision: bf16-mixed

# BERT-base fine-tuned on SST-2's 6,920 training sentences.
# Measured: 91.65% test accuracy in 1,001 s on 1 core of an AMD EPYC (AVX512).
model:
  class_path: BERTClassifier
  init_args:
    pretrained: google-bert/bert-base-uncased
    weight_decay: 0.01
    schedule: linear
    warmup: 10%
data:
  class_path: SST2
trainer:
  max_epochs: 2
  precision: bf16-mixed

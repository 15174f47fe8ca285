# Greedy against beam widths and length penalties; BLEU by sentence length with and without attention.
claim: >-
  Beam search beats greedy decoding, and without a length penalty it writes too little. Attention translates better, and
  holds up better on long sentences (Bahdanau et al. 2015).
seeds: 3
quick: --data.train_size 100 --data.vocab_size 200 --trainer.max_steps 1 --trainer.limit_val_batches 1 --data.batch_size 8
flags: >-
  --data Multi30k --data.vocab_size 2000 --data.batch_size 64 --trainer.max_epochs 1
parts:
  models:
    title: German to English
    arms:
      without attention: --model Seq2Seq --model.embedding 96 --model.hidden 128 --model.dropout 0 --model.optimizer muon --model.schedule linear
      with attention: --model Bahdanau --model.embedding 96 --model.hidden 128 --model.dropout 0 --model.optimizer muon --model.schedule linear
  search: {title: Decoding with attention, measure: text.searches, of: models}
  length: {title: BLEU by the source's length, measure: text.by_length, of: models}
checks:
  - {says: A beam of 5 beats greedy decoding, part: search, metric: BLEU, higher: beam 5, than: greedy}
  - {says: Without a penalty a wide beam writes less, part: search, metric: length ratio, higher: beam 10, than: "beam 10, no penalty"}
  - {says: Attention has the higher BLEU, part: models, metric: val/bleu, higher: with attention, than: without attention}
  - {says: It keeps more of its BLEU from the shortest quarter to the longest, part: length, metric: kept share, higher: with attention, than: without attention}
figure:
  - - {part: search, title: BLEU, metrics: {"": BLEU}}
    - {part: search, title: Length over the references', metrics: {"": length ratio}}
    - {part: length, title: BLEU, lines: by length, xlabel: words in the source}

# RNN, GRU and LSTM as the dependency grows longer; random against sequential batches.
claim: >-
  Any recurrent network remembers over a few steps, and gates that start open carry a memory further than a plain
  RNN can. With short windows, sequential batches that carry the state beat random ones.
seeds: 4
flags: --trainer.check_val_every_n_epoch 1000000 --trainer.enable_checkpointing false
parts:
  recall:
    title: Keeping one of four letters past random digits
    flags: >-
      --model BiRNNClassifier --model.pooling first --model.hidden 32 --model.embedding 16 --model.dropout 0
      --model.word_dropout 0 --model.lr 0.01 --data zoo.experiments.lab.stand_ins.Recall --trainer.max_epochs 3
    quick: --trainer.max_steps 2
    arms:
      RNN: --model.cell rnn
      GRU: --model zoo.experiments.lab.stand_ins.OpenGates --model.cell gru
      LSTM: --model zoo.experiments.lab.stand_ins.OpenGates --model.cell lstm
      LSTM with torch's gates: --model.cell lstm
    set:
      data.distance: [5, 20, 80]
  batches:
    title: Windows of 5 characters
    flags: --model LSTM --model.hidden 128 --data TimeMachine --data.steps 5 --data.batch_size 128 --trainer.max_epochs 3
    quick: --trainer.max_steps 2
    arms: {random: --data.sampling random, sequential: --data.sampling sequential}
checks:
  - {says: "Over 5 steps, the plain RNN passes 90%", part: recall, metric: val/accuracy, higher: "RNN, distance=5", than: 0.9}
  - {says: "Over 80, the GRU beats it", part: recall, metric: val/accuracy, higher: "GRU, distance=80", than: "RNN, distance=80"}
  - {says: "Over 80, the LSTM beats it", part: recall, metric: val/accuracy, higher: "LSTM, distance=80", than: "RNN, distance=80"}
  - {says: Sequential batches reach a lower perplexity, part: batches, metric: val/perplexity, higher: random, than: sequential}
figure:
  - - {part: recall, title: Validation accuracy (%), metrics: {"": val/accuracy}, across: data.distance, xlabel: steps to remember}
    - {part: batches, title: "The Time Machine: validation perplexity", metrics: {"": val/perplexity}}

# The perceptron fails at XOR, an MLP succeeds, and stacked linear layers stay linear.
claim: >-
  No line parts XOR's classes, so the perceptron fails and an MLP succeeds. Without its activation, the MLP's stacked
  layers are one linear map again.
seeds: 5
quick: --trainer.max_epochs 1
flags: --data XOR --data.draw null --trainer.max_epochs 15 --trainer.check_val_every_n_epoch 1000000
parts:
  xor:
    title: XOR
    arms:
      perceptron: --model Perceptron
      MLP: --model MLP --model.hidden [16,16] --model.lr 0.02
      no activation: --model MLP --model.hidden [16,16] --model.lr 0.02 --model.activation none
  maps: {title: The trained models, measure: boundaries.decisions, of: xor}
checks:
  - {says: The perceptron stays below 75%, part: xor, metric: val/accuracy, higher: 0.75, than: perceptron}
  - {says: The MLP passes 95%, part: xor, metric: val/accuracy, higher: MLP, than: 0.95}
  - {says: Without its activation it stays below 75%, part: xor, metric: val/accuracy, higher: 0.75, than: no activation}
  - {says: "Its log-odds are then a plane, to 0.1%", part: maps, metric: distance from a plane, alike: no activation, than: 0, within: 0.001}
figure:
  - - {part: maps, title: "Perceptron: P(class 1)", map: chances, of: perceptron}
    - {part: maps, title: MLP, map: chances, of: MLP}
    - {part: maps, title: MLP without activation, map: chances, of: no activation}

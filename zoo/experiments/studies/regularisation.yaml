# Weight decay and dropout.
claim: Where a model can learn its training data by heart, weight decay and dropout make it fit that worse and new data better.
seeds: 4
flags: --trainer.check_val_every_n_epoch 1000000 --trainer.enable_checkpointing false
parts:
  decay:
    title: "Weight decay: 20 samples of 200 features"
    flags: >-
      --model MLPRegressor --model.hidden [] --model.optimizer sgd --model.lr 0.01 --data SyntheticRegression --data.weights [0.01]
      --data.bias 0.05 --data.features 200 --data.samples 20 --data.draw null --data.batch_size 5 --trainer.max_epochs 50
    quick: --trainer.max_epochs 1
    arms: {none: "", "1": --model.weight_decay 1, "3": --model.weight_decay 3}
  dropout:
    title: "Dropout: 2,000 images"
    flags: --model MLP --model.hidden [256,256] --data FashionMNIST --data.train_size 2000 --trainer.max_epochs 40
    arms: {none: "", "0.5": --model.dropout 0.5}
checks:
  - {says: Weight decay raises the training error, part: decay, metric: train/rmse, higher: "3", than: none}
  - {says: It lowers the validation error, part: decay, metric: val/rmse, higher: none, than: "3"}
  - {says: Dropout raises the training loss, part: dropout, metric: train/loss, higher: "0.5", than: none}
  - {says: It lowers the validation loss, part: dropout, metric: val/loss, higher: none, than: "0.5"}
  - {says: It raises the validation accuracy, part: dropout, metric: val/accuracy, higher: "0.5", than: none}
figure:
  - - {part: decay, title: RMSE, metrics: {training: train/rmse, validation: val/rmse}, xlabel: weight decay}
    - {part: dropout, title: Loss, metrics: {training: train/loss, validation: val/loss}, xlabel: dropout}
    - {part: dropout, title: Accuracy (%), metrics: {training: train/accuracy, validation: val/accuracy}, xlabel: dropout}

# Under- and overfitting against the size of the model and of the data.
claim: >-
  A model that is too small underfits, however much data it has. One that is too large fits few samples better and new
  ones worse, and more data cures that.
seeds: 6
quick: --trainer.max_steps 3
flags: >-
  --model LinearRegression --model.lr 0.1 --data Polynomial --data.noise 1 --data.draw null --data.batch_size 1000
  --trainer.max_steps 300 --trainer.check_val_every_n_epoch 1000000 --trainer.enable_checkpointing false
parts:
  cubic:
    title: Polynomials fitted to a cubic
    arms: {degree 1: --data.degree 1, degree 3: --data.degree 3, degree 20: --data.degree 20}
    set:
      data.samples: [15, 1000]
checks:  # in decades, since a wild fit's error has no typical size
  - {says: "With 1,000 samples, degree 1 fits worse than degree 3", part: cubic, metric: log train/rmse, higher: "degree 1, samples=1000", than: "degree 3, samples=1000"}
  - {says: "With 15, degree 20 fits better than degree 3", part: cubic, metric: log train/rmse, higher: "degree 3, samples=15", than: "degree 20, samples=15"}
  - {says: It validates worse, part: cubic, metric: log val/rmse, higher: "degree 20, samples=15", than: "degree 3, samples=15"}
  - {says: "With 1,000, it validates within 0.02 decades", part: cubic, metric: log val/rmse, alike: "degree 20, samples=1000", than: "degree 3, samples=1000", within: 0.02}
figure:
  - - {part: cubic, title: "Training RMSE (decades; the noise is at 0)", metrics: {"": log train/rmse}, across: value}
    - {part: cubic, title: Validation RMSE (decades), metrics: {"": log val/rmse}, across: value}

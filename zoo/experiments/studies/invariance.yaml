# A CNN under rotation and scale, against augmentation and a spatial transformer.
claim: >-
  A CNN is not invariant to rotation or scale. Training on turned and scaled images makes it more so, and a spatial
  transformer adds to that (Jaderberg et al. 2015).
seeds: 3
flags: >-
  --model SpatialTransformerNet --model.width 0.5 --data MNIST --data.train_size 20000 --data.batch_size 64
  --trainer.max_epochs 2 --trainer.check_val_every_n_epoch 1000000
parts:
  mnist:
    title: Upright digits
    arms:
      CNN: --model.transformers 0
      augmented: --model.transformers 0 --data.rotate 60 --data.scale 0.4
      with a transformer: --data.rotate 60 --data.scale 0.4
  moved: {title: Turned and scaled digits, measure: images.turned_and_scaled, of: mnist}
checks:
  - {says: A turn of 45° costs the CNN over 10 points, part: moved, metric: upright accuracy - 45° accuracy, higher: CNN, than: 0.1}
  - {says: So does a scale of 0.6, part: moved, metric: upright accuracy - 0.6 scale accuracy, higher: CNN, than: 0.1}
  - {says: Augmentation helps at 45°, part: moved, metric: 45° accuracy, higher: augmented, than: CNN}
  - {says: It helps at 0.6, part: moved, metric: 0.6 scale accuracy, higher: augmented, than: CNN}
  - {says: The transformer adds to that at 45°, part: moved, metric: 45° accuracy, higher: with a transformer, than: augmented}
  - {says: It adds to it at 0.6, part: moved, metric: 0.6 scale accuracy, higher: with a transformer, than: augmented}
figure:
  - - {part: moved, title: Accuracy (%), lines: by angle, xlabel: degrees}
    - {part: moved, title: Accuracy (%), lines: by scale, xlabel: scale}

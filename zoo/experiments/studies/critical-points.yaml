# Loss against the share of positive eigenvalues; leaving a saddle; a flat loss with a large gradient.
claim: >-
  Most critical points are saddles, and the lower ones curve up in more directions. The Hessian shows the way off a saddle.
  A loss that stands still need not be at a critical point at all.
seeds: 6
parts:
  points: {title: Critical points of a network with 16 parameters, measure: critical_points.by_loss}
  saddle: {title: Leaving a saddle, measure: surfaces.saddle}
  plateau: {title: The last quarter of training, measure: critical_points.plateau}
checks:
  - {says: Most of the critical points found are saddles, part: points, metric: saddle share, higher: critical points, than: 0.5}
  - {says: Loss and the share of positive eigenvalues correlate negatively, part: points, metric: correlation, higher: 0, than: critical points}
  - {says: A step along the lowest eigenvector leads off a saddle, part: saddle, metric: loss, higher: gradient alone, than: eigenvector first}
  - {says: At a high rate the loss falls by less than 5%, part: plateau, metric: fall share, higher: 0.05, than: constant rate}
  - {says: The gradient is larger there than at a lower rate, part: plateau, metric: gradient norm, higher: constant rate, than: a tenth at the end}
  - {says: The lower rate lets the loss fall again, part: plateau, metric: fall share, higher: a tenth at the end, than: constant rate}
figure:
  - - {part: points, title: Loss at critical points, dots: points, one_seed: true, xlabel: share of positive eigenvalues}
    - {part: saddle, title: (1 - w1 w2)² from the origin, map: surface, of: origin, lines: path, dots: end, arms: [gradient alone, eigenvector first], xlabel: w1, ylabel: w2}
  - - {part: plateau, title: Loss, lines: losses, one_seed: true, xlabel: update}
    - {part: plateau, title: Gradient norm, lines: norms, one_seed: true, xlabel: update}

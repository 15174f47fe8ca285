# The food CNN's training memory, derived layer by layer and measured.
claim: >-
  Training memory is parameters, their gradients, the optimizer's state, and the activations kept for the backward pass.
  In a CNN the activations are most of it, and the sum predicts the peak.
seeds: 2
parts:
  food: {title: "FoodCNN with Adam on 64 photos of 128x128, in MB", measure: images.food_memory}
checks:
  - {says: Activations are over half of the sum, part: food, metric: activations' share, higher: derived, than: 0.5}
  - {says: The measured peak is within a tenth of a decade (26%) of the sum, part: food, metric: log MB, alike: measured peak, than: derived, within: 0.1}
figure:
  - - {part: food, title: MB by layer, lines: by layer, arms: [parameters, gradients, optimizer, activations], xlabel: "layer, from the input"}

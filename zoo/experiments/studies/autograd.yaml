# Leaves, detach, no_grad and accumulating gradients, worked through.
claim: >-
  Autograd gives the gradient of calculus, and keeps it at leaves alone. Gradients add up until they are cleared, and none
  flows through what is detached or computed under no_grad.
seeds: 2
parts:
  steps: {title: "Step by step, from x = [0, 1, 2, 3]", measure: autograd.worked_through}
checks:
  - {says: A leaf gets the gradient of calculus, part: steps, metric: error, alike: a leaf, than: 0}
  - {says: What is computed from it is no leaf and keeps none, part: steps, metric: error, alike: no leaf, than: 0}
  - {says: A second backward pass adds to the first, part: steps, metric: error, alike: accumulated, than: 0}
  - {says: Clearing starts afresh, part: steps, metric: error, alike: cleared, than: 0}
  - {says: What is detached counts as a constant, part: steps, metric: error, alike: detached, than: 0}
  - {says: So does what is computed under no_grad, part: steps, metric: error, alike: no_grad, than: 0}
figure:
  - - {part: steps, title: Gradients add up, lines: gradient, arms: [a leaf, accumulated, cleared], xlabel: x, ylabel: x.grad}
    - {part: steps, title: Constants have none, lines: gradient, arms: [detached, no_grad], xlabel: x}

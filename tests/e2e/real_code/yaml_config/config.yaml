seed: 42
epochs: 4
optimizer:
  lr: 0.001

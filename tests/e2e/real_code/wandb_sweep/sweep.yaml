program: train.py
method: grid
metric:
  name: val_loss
  goal: minimize
parameters:
  lr:
    values: [0.01, 0.1]
  epochs:
    value: 4

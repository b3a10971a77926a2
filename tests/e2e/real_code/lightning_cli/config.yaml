seed_everything: 42
trainer:
  max_epochs: 2
  default_root_dir: logs
  logger:
    class_path: lightning.pytorch.loggers.CSVLogger
    init_args:
      save_dir: logs
model:
  lr: 0.001
  width: 6

"""Fit a line by gradient descent, as a W&B agent would run it."""

import numpy as np
import wandb


def main():
    wandb.init(project="lines", config={"lr": 0.001, "epochs": 2, "seed": 42})
    config = wandb.config
    weights = np.random.default_rng(config.seed).normal(size=3)
    x = np.linspace(-1, 1, 96).reshape(32, 3)
    for epoch in range(config.epochs):
        weights -= config.lr * x.T @ (x @ weights - x.sum(1)) / len(x)
        wandb.log({"epoch": epoch, "val_loss": float(np.mean((x @ weights - x.sum(1)) ** 2))})


if __name__ == "__main__":
    main()

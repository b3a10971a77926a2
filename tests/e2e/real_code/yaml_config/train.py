"""Fit a logistic regression with the settings of a YAML file."""

import argparse

import numpy as np
import yaml


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--config", required=True)
    with open(parser.parse_args().config) as file:
        config = yaml.safe_load(file)
    x = np.linspace(-1, 1, 96).reshape(32, 3)
    y = x.sum(1) > 0
    weights = np.random.default_rng(config["seed"]).normal(size=3)
    for epoch in range(config["epochs"]):
        p = 1 / (1 + np.exp(-x @ weights))
        weights -= config["optimizer"]["lr"] * x.T @ (p - y) / len(x)
        losses = -np.log(np.where(y, p, 1 - p))
        print(f"epoch {epoch} loss: {losses.mean():.8f} val_loss: {losses[::3].mean():.8f}")


if __name__ == "__main__":
    main()

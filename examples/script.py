"""A sweep from a plain script, with no Jupyter running: `python examples/script.py`.

It trains a small network on the handwritten digits that ship with scikit-learn (E. Alpaydin and
C. Kaynak, "Optical Recognition of Handwritten Digits", UCI Machine Learning Repository).
"""

import torch
from sklearn.datasets import load_digits
from torch import nn

import jupyter_gpufarm as gf

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

digits = load_digits()
IMAGES = torch.tensor(digits.data / 16, dtype=torch.float32)
LABELS = torch.tensor(digits.target)
SPLIT = 1400  # the first 1,400 images train, and the other 397 test


def train(lr=1e-3, width=64, epochs=40, seed=0):
    torch.manual_seed(seed)
    x, y = IMAGES.to(DEVICE), LABELS.to(DEVICE)
    model = nn.Sequential(nn.Linear(64, width), nn.ReLU(), nn.Linear(width, 10)).to(DEVICE)
    optimizer = torch.optim.Adam(model.parameters(), lr=lr)

    for epoch in range(epochs):
        for batch in torch.randperm(SPLIT).split(16):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(x[batch]), y[batch]).backward()
            optimizer.step()
        with torch.no_grad():
            scores = model(x[SPLIT:])
        loss = nn.functional.cross_entropy(scores, y[SPLIT:]).item()
        accuracy = (scores.argmax(dim=1) == y[SPLIT:]).float().mean().item()
        gf.report(loss=loss, accuracy=accuracy, step=epoch)

    return {"accuracy": accuracy}


if __name__ == "__main__":
    grid = {"lr": [1e-3, 1e-2], "width": [32, 128]}
    sweep = gf.launch(train, grid, seeds=3, maximize="accuracy", name="script-digits")
    print(sweep.wait().summary())
    print("Best:", sweep.best())

"""An ordinary PyTorch script, which knows nothing of sweeps.

    gpufarm run examples/argparse_digits.py lr=0.01,0.1 batch_size=32,128 --seeds 3 \\
        --metrics 'accuracy=test accuracy ([0-9.]+)' --maximize accuracy --name argparse-digits

It trains a small network on the handwritten digits that ship with scikit-learn (E. Alpaydin and
C. Kaynak, "Optical Recognition of Handwritten Digits", UCI Machine Learning Repository).
"""

import argparse

import torch
from sklearn.datasets import load_digits
from torch import nn

SPLIT = 1400  # the first 1,400 images train, and the other 397 test


def main():
    parser = argparse.ArgumentParser(description="Classify handwritten digits")
    parser.add_argument("--lr", type=float, default=0.05, help="learning rate")
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--nesterov", action="store_true", help="use Nesterov momentum")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    torch.manual_seed(args.seed)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    digits = load_digits()
    x = torch.tensor(digits.data / 16, dtype=torch.float32, device=device)
    y = torch.tensor(digits.target, device=device)
    model = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10)).to(device)
    optimizer = torch.optim.SGD(model.parameters(), args.lr, momentum=0.9, nesterov=args.nesterov)

    for epoch in range(args.epochs):
        for batch in torch.randperm(SPLIT).split(args.batch_size):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(x[batch]), y[batch]).backward()
            optimizer.step()
        accuracy = (model(x[SPLIT:]).argmax(dim=1) == y[SPLIT:]).float().mean()
        print(f"epoch {epoch}: test accuracy {accuracy:.4f}")
    torch.save(model.state_dict(), "model.pt")


if __name__ == "__main__":
    main()

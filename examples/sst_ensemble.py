"""An ensemble of LSTMs that forecast sea-surface temperature: `python examples/sst_ensemble.py`.

The data are monthly means for 1950 to 2010 in the Niño 1+2 region of the Pacific, from NOAA's
ERSST.V3B, as statsmodels ships them. Each seed forecasts every month of the last ten years from the
two years before it, and the forecasts of all seeds come back as one xarray Dataset.
"""

import numpy as np
import pandas as pd
import torch
from statsmodels.datasets import elnino
from torch import nn

import jupyter_gpufarm as gf

WINDOW = 24
TEST = 120  # months

TABLE = elnino.load_pandas().data.drop(columns="YEAR").to_numpy("float32")
SST = TABLE.ravel()
MONTHS = pd.date_range("1950-01", periods=len(SST), freq="MS")
# The network learns the departure from the usual season, which is taken from the training years.
SEASON = np.tile(TABLE[: -TEST // 12].mean(axis=0), len(TABLE))


class Forecaster(nn.Module):
    def __init__(self, hidden):
        super().__init__()
        self.lstm = nn.LSTM(1, hidden, batch_first=True)
        self.head = nn.Linear(hidden, 1)

    def forward(self, windows):
        states, _ = self.lstm(windows.unsqueeze(-1))
        return self.head(states[:, -1]).squeeze(-1)


def train(hidden=16, epochs=60):
    device = "cuda" if torch.cuda.is_available() else "cpu"
    windows = torch.tensor(SST - SEASON, device=device).unfold(0, WINDOW + 1, 1)
    past, following = windows[:, :-1], windows[:, -1]
    model = Forecaster(hidden).to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)

    for epoch in range(epochs):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(past[:-TEST]), following[:-TEST])
        loss.backward()
        optimizer.step()
        gf.report(loss=loss, step=epoch)

    forecast = model(past[-TEST:]).detach().cpu().numpy() + SEASON[-TEST:]
    return {"rmse": rmse(forecast), "forecast": forecast}


def rmse(forecast):
    return float(np.sqrt(np.mean((forecast - SST[-TEST:]) ** 2)))


def ensemble(hidden=(8, 32), seeds=5, name="sst-ensemble"):
    sweep = gf.launch(train, {"hidden": list(hidden)}, seeds=seeds, minimize="rmse", name=name)
    results = sweep.wait().to_xarray()
    results = results.rename({results.forecast.dims[-1]: "month"})
    return results.assign_coords(month=MONTHS[-TEST:]).assign(observed=("month", SST[-TEST:]))


if __name__ == "__main__":
    results = ensemble()
    print(results)
    print(f"The usual season: RMSE {rmse(SEASON[-TEST:]):.3f} °C")
    for hidden, members in results.groupby("hidden"):
        single, joint = members.rmse.mean(), rmse(members.forecast.mean("seed").squeeze())
        print(f"hidden={hidden}: RMSE {single:.3f} °C for one seed, {joint:.3f} °C for their mean")

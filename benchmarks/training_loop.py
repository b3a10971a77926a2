"""A small PyTorch script that appends to a file and prints at each step, for `rows/watching`.

Two copies meet in the folder `$LOOP_FOLDER`, start together, and leave their CPU time there.
"""

import os
import time
from pathlib import Path

import torch

model = torch.nn.Sequential(torch.nn.Linear(64, 128), torch.nn.ReLU(), torch.nn.Linear(128, 10))
optimizer = torch.optim.Adam(model.parameters())
inputs, labels = torch.randn(128, 64), torch.randint(10, (128,))

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
result = Path(os.environ["LOOP_FOLDER"], "trial" if "GPUFARM_TRIAL_ID" in os.environ else "plain")
result.touch()
while len(os.listdir(result.parent)) < 2:
    time.sleep(0.005)

began = time.process_time()
for step in range(int(os.environ["LOOP_STEPS"])):
    optimizer.zero_grad()
    loss = torch.nn.functional.cross_entropy(model(inputs), labels)
    loss.backward()
    optimizer.step()
    with open("losses.csv", "a") as file:
        file.write(f"{step},{loss.item()}\n")
    print(f"step {step} loss {loss.item():.4f}")
result.write_text(str(time.process_time() - began))

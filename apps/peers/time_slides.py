"""usage: time_slides.py slide-epoch|slide-epoch-plain

An epoch in PyTorch as users run it: each bag is read from a file of float16 and standardised.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from torch import nn
from workloads import report, w

BAGS, TILES, WIDTH = 16, 10_000, 1024


def main(name: str, folder: Path) -> None:
    features = np.random.default_rng(0).standard_normal((TILES, WIDTH), np.float32).astype(np.float16)
    for bag in range(BAGS):
        np.save(folder / f"s{bag}.npy", np.roll(features, bag, 1))
    torch.set_flush_denormal(True)
    dropout = name == "slide-epoch"
    encoder = nn.Sequential(nn.Dropout(0.2 * dropout), nn.Linear(WIDTH, w(256)), nn.ReLU(), nn.Dropout(0.25 * dropout))
    scores, head = nn.Sequential(nn.Linear(w(256), w(64)), nn.Tanh(), nn.Linear(w(64), 1)), nn.Linear(w(256), 1)
    parameters = nn.ModuleList([encoder, scores, head]).parameters()
    optimizer = torch.optim.Adam(parameters, 5e-4, weight_decay=1e-4, fused=True)
    mean, deviation = torch.zeros(WIDTH), torch.ones(WIDTH)

    def train() -> None:
        for bag in range(BAGS):
            x = torch.from_numpy(np.load(folder / f"s{bag}.npy")).float()
            h = encoder(x.sub_(mean).div_(deviation))
            logit = head(scores(h).softmax(0).T @ h)
            optimizer.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(logit, torch.full((1, 1), bag % 2.0)).backward()
            optimizer.step()

    report(train, BAGS, TILES)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))

"""The attention networks in PyTorch, under the parameter names that `milgrad export` writes."""

import torch
from torch import nn


def convolutions(channels: tuple[int, ...], kernel: int, padding: int = 0) -> nn.Module:
    layers: list[nn.Module] = []
    for i in range(1, len(channels)):
        layers += [nn.Conv2d(channels[i - 1], channels[i], kernel, padding=padding), nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*layers)


class AttentionMil(nn.Module):
    def __init__(self, gated: bool, encoder: nn.Module, features: int, embed: int, hidden: int) -> None:
        super().__init__()
        self.gated = gated
        self.feature_extractor_part1 = encoder
        self.feature_extractor_part2 = nn.Sequential(nn.Linear(features, embed), nn.ReLU())
        if gated:
            self.attention_V = nn.Sequential(nn.Linear(embed, hidden), nn.Tanh())
            self.attention_U = nn.Sequential(nn.Linear(embed, hidden), nn.Sigmoid())
            self.attention_weights = nn.Linear(hidden, 1)
        else:
            self.attention = nn.Sequential(nn.Linear(embed, hidden), nn.Tanh(), nn.Linear(hidden, 1))
        self.classifier = nn.Sequential(nn.Linear(embed, 1))

    def forward(self, bag: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Returns the bag's logit and its attention weights."""
        h = self.feature_extractor_part2(self.feature_extractor_part1(bag).flatten(1))
        scores = self.attention_weights(self.attention_V(h) * self.attention_U(h)) if self.gated else self.attention(h)
        weights = scores.squeeze(1).softmax(0)
        return self.classifier(weights @ h).squeeze(0), weights

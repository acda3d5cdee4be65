"""usage: time_network.py NETWORK first|last

The twins of apps/cli/commands/bench.cpp in PyTorch, with the channels first or last.
"""

import sys

import torch
from torch import Tensor, nn
from torch.nn import functional
from workloads import report, w


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(inputs, outputs, 3, stride, 1)
        self.second = nn.Conv2d(outputs, outputs, 3, 1, 1)
        self.skip = nn.Conv2d(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu()) + self.skip(x)).relu()


class Block(nn.Module):
    def __init__(self, width: int, fused: bool) -> None:
        super().__init__()
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)
        self.fused = fused

    def standardised(self, x: Tensor) -> Tensor:
        if self.fused:
            return functional.layer_norm(x, x.shape[1:])
        centred = x - x.mean(1, keepdim=True)
        return centred / ((centred * centred).mean(1, keepdim=True) + 1e-5).sqrt()

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(self.standardised(x)).view(len(x), 3, 4, -1).permute(1, 2, 0, 3)
        if self.fused:
            heads = functional.scaled_dot_product_attention(q[None], k[None], v[None])[0].unbind()
        else:
            heads = [(q[i] @ k[i].T / q.shape[2] ** 0.5).softmax(1) @ v[i] for i in range(4)]
        mixed = x + self.out(torch.cat(heads, 1))
        return mixed + self.down(self.up(self.standardised(mixed)).relu())


def network(name: str) -> tuple[list[nn.Module], tuple[int, ...], int]:
    """The layers, a batch's shape, and the steps in a pass."""
    layers: list[nn.Module]
    if name == "resnet":
        layers = [nn.Conv2d(3, w(32), 3, 1, 1), nn.ReLU(), Residual(w(32), w(32), 1), Residual(w(32), w(64), 2)]
        layers += [Residual(w(64), w(128), 2), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(w(128), 10)]
        return layers, (32, 3, 32, 32), 5
    if name == "lenet-tanh":
        layers = [nn.Conv2d(1, w(20), 5), nn.Tanh(), nn.AvgPool2d(2)]
        layers += [nn.Conv2d(w(20), w(48), 5), nn.Tanh(), nn.AvgPool2d(2)]
        layers += [nn.Flatten(), nn.Linear(16 * w(48), w(500)), nn.Tanh(), nn.Linear(w(500), 10)]
        return layers, (32, 1, 28, 28), 30
    if name.startswith("transformer"):
        width, fused = 4 * w(64), name.endswith("fused")
        return [nn.Linear(384, width), Block(width, fused), Block(width, fused), nn.Linear(width, 10)], (1024, 384), 4
    layers = [nn.Linear(784, w(512)), nn.ReLU(), nn.Dropout(0.2), nn.Linear(w(512), w(512)), nn.ReLU(), nn.Dropout(0.2)]
    return [*layers, nn.Linear(w(512), 10)], (128, 784), 60


def main(name: str, channels: str) -> None:
    torch.set_flush_denormal(True)
    layers, shape, steps = network(name)
    model, x, labels = nn.Sequential(*layers), torch.randn(shape), torch.arange(shape[0]) % 10
    if channels == "last":
        model, x = model.to(memory_format=torch.channels_last), x.to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(model.parameters(), 1e-4, fused=True)

    def train() -> None:
        for _ in range(steps):
            optimizer.zero_grad()
            functional.cross_entropy(model(x), labels).backward()
            optimizer.step()

    report(train, steps, shape[0])


if __name__ == "__main__":
    main(*sys.argv[1:])

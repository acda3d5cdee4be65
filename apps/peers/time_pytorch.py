"""usage: time_pytorch.py WORKLOAD eager|tuned|compiled"""

import sys

import torch
from networks import AttentionMil, convolutions
from workloads import WORKLOADS, report


def main(name: str, mode: str) -> None:
    work = WORKLOADS[name]
    encoder = convolutions(work.channels, work.kernel, work.padding)
    model = AttentionMil(True, encoder, work.features, work.embed, work.hidden)
    bags = [(torch.randn(work.shape), torch.tensor(float(i % 2))) for i in range(work.bags)]
    if mode != "eager":
        torch.set_flush_denormal(True)
        model = model.to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(model.parameters(), 5e-4, weight_decay=1e-4, fused=mode != "eager")
    network = torch.compile(model, dynamic=True) if mode == "compiled" else model

    def train() -> None:
        for bag, label in bags:
            optimizer.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(network(bag)[0], label).backward()
            optimizer.step()

    def infer() -> None:
        with torch.inference_mode():
            for bag, _ in bags:
                network(bag)

    report(infer if name.startswith("infer") else train, work.bags, work.shape[0])


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The workloads of `milgrad bench`, and how a peer reports one."""

import json
import os
import resource
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

WIDTHS = float(os.environ.get("MILGRAD_WIDTHS", "1"))  # compare.py sets it


def w(width: int) -> int:
    """A hidden layer's width, rounded as `milgrad bench --widths` rounds it."""
    return int(WIDTHS * width + 0.5)


class Workload(NamedTuple):
    bags: int
    shape: tuple[int, ...]  # one bag
    channels: tuple[int, ...]  # into and out of each convolution; empty for features
    kernel: int
    padding: int
    features: int
    embed: int
    hidden: int


WORKLOADS = {
    "train-10": Workload(200, (10, 1, 28, 28), (1, w(20), w(50)), 5, 0, 16 * w(50), w(500), w(128)),
    "train-100": Workload(20, (100, 1, 28, 28), (1, w(20), w(50)), 5, 0, 16 * w(50), w(500), w(128)),
    "infer-10": Workload(200, (10, 1, 28, 28), (1, w(20), w(50)), 5, 0, 16 * w(50), w(500), w(128)),
    "train-musk": Workload(200, (5, 166), (), 0, 0, 166, w(256), w(64)),
    "train-slide": Workload(4, (10_000, 1024), (), 0, 0, 1024, w(512), w(256)),
    "train-colour": Workload(100, (10, 3, 32, 32), (3, w(16), w(32)), 3, 1, 64 * w(32), w(500), w(128)),
}
NETWORKS = ("resnet", "lenet-tanh", "transformer", "transformer-fused", "mlp")
SLIDE_EPOCHS = ("slide-epoch-plain", "slide-epoch")
ENCODERS = ("encode-resnet18", "encode-resnet50", "encode-dinov2")


def report(one_pass: Callable[[], None], bags: int, instances: int) -> None:
    """Prints the median of 5 passes after a warm-up, under the keys of `milgrad bench --json`."""
    times = []
    for _ in range(6):
        start = time.perf_counter()
        one_pass()
        times.append((time.perf_counter() - start) * 1000 / bags)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(json.dumps({"ms_per_bag": statistics.median(times[1:]), "instances_per_bag": instances, "peak_mb": peak}))

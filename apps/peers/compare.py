"""Times milgrad beside PyTorch, JAX and ONNX Runtime, in turns, and prints a table.

Run it with a Python that has torch, jax, timm, transformers, onnx and onnxruntime.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from workloads import ENCODERS, NETWORKS, SLIDE_EPOCHS, WORKLOADS

HERE = Path(__file__).resolve().parent
# These keep freed memory mapped, which about halves PyTorch's time on small bags.
ALLOCATOR = {
    "MALLOC_MMAP_THRESHOLD_": "2000000000",
    "MALLOC_TRIM_THRESHOLD_": "4000000000",
    "MALLOC_TOP_PAD_": "67108864",
}
Result = dict[str, float]


def run(command: list[str], environment: dict[str, str]) -> Result:
    result: Result = json.loads(subprocess.check_output(command, env=environment))
    return result


def median(results: list[Result], key: str) -> float:
    return statistics.median(result[key] for result in results)


def peers_of(name: str, quick: bool) -> dict[str, list[str]]:
    """Each peer's script and arguments."""
    if name in ENCODERS:
        return {peer: ["time_encoder.py", name, peer] for peer in ("PyTorch", "ONNX Runtime")}
    if name in SLIDE_EPOCHS:
        return {"PyTorch tuned": ["time_slides.py", name]}
    if name in ("resnet", "lenet-tanh"):
        layouts = ("first", "last")
        return {f"PyTorch, channels {layout}": ["time_network.py", name, layout] for layout in layouts}
    if name in NETWORKS:
        return {"PyTorch tuned": ["time_network.py", name, "first"]}
    modes = ("tuned",) if quick else ("eager", "tuned", "compiled")
    return {f"PyTorch {mode}": ["time_pytorch.py", name, mode] for mode in modes} | {"JAX": ["time_jax.py", name]}


def compare(name: str, milgrad: str, rounds: int, quick: bool, widths: str) -> str:
    """Every peer runs in the first round; the two fastest run in all, or if `quick` the fastest."""
    peers = peers_of(name, quick)
    plain = {key: value for key, value in os.environ.items() if key not in ALLOCATOR} | {"MILGRAD_WIDTHS": widths}
    ours: list[Result] = []
    theirs: dict[str, list[Result]] = {peer: [] for peer in peers}
    ranked = list(peers)
    for _ in range(rounds):
        for peer in ranked:
            script, *arguments = peers[peer]
            theirs[peer].append(run([sys.executable, str(HERE / script), *arguments], plain | ALLOCATOR))
        ours.append(run([milgrad, "bench", name, "--json", "--widths", widths], plain))
        ranked = sorted(ranked, key=lambda peer: median(theirs[peer], "ms_per_bag"))[: 1 if quick else 2]
    best = theirs[ranked[0]]
    # milgrad's bags vary in length, so the peer's time is scaled to their mean.
    peer_ms = median(best, "ms_per_bag") * median(ours, "instances_per_bag") / median(best, "instances_per_bag")
    own_ms = median(ours, "ms_per_bag")
    least_mb = min(median(results, "peak_mb") for results in theirs.values())
    cells = [name, f"{own_ms:.3g}", f"{peer_ms:.3g} ({ranked[0]})", f"{peer_ms / own_ms:.2f}x"]
    return f"| {' | '.join(cells)} | {median(ours, 'peak_mb'):.0f} | {least_mb:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=[*WORKLOADS, *NETWORKS, *SLIDE_EPOCHS, *ENCODERS])
    parser.add_argument("--milgrad", default=str(HERE.parent.parent / "build" / "milgrad"))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--quick", action="store_true", help="leave out eager and compiled PyTorch")
    parser.add_argument("--widths", default="1", help="every hidden layer is so many times as wide")
    arguments = parser.parse_args()
    print("| workload | milgrad, ms | best peer, ms | ratio | milgrad, MB | leanest peer, MB |")
    print("| --- " * 6 + "|")
    for name in arguments.workloads:
        print(compare(name, arguments.milgrad, arguments.rounds, arguments.quick, arguments.widths), flush=True)


if __name__ == "__main__":
    main()

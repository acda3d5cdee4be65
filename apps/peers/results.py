"""Runs the experiments of docs/results.md, and prints each figure's mean and range over the seeds.

DATA holds breast/, colon/, ct/ and the five classic sets as CSV files. Finished runs are not made again.
"""

import argparse
import json
import shlex
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
SEEDS = (21, 22, 23)  # no setting was chosen on these
CLASSIC = ("musk1", "musk2", "fox", "tiger", "elephant")
PAPER = ("attention", "gated_attention", "max", "mean", "instance_max", "instance_mean")
NEWER = ("clam_sb", "clam_mb", "dsmil", "transformer")
CT = "cv ct/slices --bag-pattern '^[0-9]+' --labels ct/patients.csv --label-column haemorrhage --folds 5"
COLON = "cv colon/images --instances colon/nuclei.csv --instance-label epithelial"

# Calibration changes no rank and no decision, so the longer runs save its time.
EXPERIMENTS = {
    "breast": "cv breast --positive malignant",
    "breast-ungrouped": "cv breast --positive malignant --allow shared-stem",
    **{f"{name}-default": f"cv {name}.csv --no-calibrate" for name in CLASSIC},
    **{f"{name}-auto": f"cv {name}.csv --recipe auto" for name in CLASSIC},
    "colon": f"{COLON} --recipe histology --no-calibrate",
    "ct": f"{CT} --recipe ct --no-calibrate",
    "ct-pretrained": CT,
    **{f"mnist-{model}-{n}": f"mnist --model {model} --num-bags-train {n}" for n in (50, 200) for model in PAPER},
    **{f"mnist-{model}-200": f"mnist --model {model}" for model in NEWER},
    "mnist-augmented-50": "mnist --model gated_attention --recipe augmented --num-bags-train 50",
}
FIGURES = (
    "own.auc",
    "own.interval.low.auc",
    "own.interval.high.auc",
    "own.accuracy",
    "own.key_instance_hit_rate",
    "linear_baseline.auc",
    "kernel_baseline.auc",
    "size_baseline.auc",
)


def flat(value: object, path: str = "") -> dict[str, float]:
    """The numbers of a JSON value, by their dotted paths."""
    if isinstance(value, dict):
        return {name: number for key, part in value.items() for name, number in flat(part, f"{path}{key}.").items()}
    return {path[:-1]: value} if isinstance(value, float | int) else {}


def figures(milgrad: Path, data: Path, command: str, seed: int, out: Path) -> dict[str, float]:
    if not (out / "metrics.json").exists():
        flags = ["--seed", str(seed), "--threads", "1", "--out", str(out), "--resume"]
        subprocess.run([str(milgrad), *shlex.split(command), *flags], cwd=data, check=True, capture_output=True)
    metrics = json.loads((out / "metrics.json").read_text())
    return flat(metrics | {"own": metrics.get("cv") or metrics["test"]})


def cell(runs: list[dict[str, float]], figure: str) -> str:
    values = [run[figure] for run in runs if figure in run]
    return f"{statistics.mean(values):.3f} ({min(values):.3f} to {max(values):.3f})" if values else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("experiments", nargs="*", default=list(EXPERIMENTS))
    parser.add_argument("--milgrad", type=Path, default=HERE.parent.parent / "build" / "milgrad")
    parser.add_argument("--out", type=Path, default=Path("runs/results"))
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    milgrad, out = arguments.milgrad.resolve(), arguments.out.resolve()
    print(f"| experiment | {' | '.join(FIGURES)} |")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        started = {
            name: [
                pool.submit(figures, milgrad, arguments.data, EXPERIMENTS[name], seed, out / f"{name}-{seed}")
                for seed in SEEDS
            ]
            for name in arguments.experiments
        }
        for name, jobs in started.items():
            runs = [job.result() for job in jobs]
            print(f"| {name} | {' | '.join(cell(runs, figure) for figure in FIGURES)} |", flush=True)


if __name__ == "__main__":
    main()

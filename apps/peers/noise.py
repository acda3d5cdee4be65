"""How often `milgrad cv` finds something in pure noise. The sites differ in prevalence, or in hazard.

usage: noise.py MILGRAD [COHORTS]
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

BAGS, INSTANCES, FEATURES, SITES = 120, 4, 4, 4


def write_cohort(folder: Path, seed: int) -> None:
    draw = random.Random(seed)
    rows = ["bag," + ",".join(f"f{i}" for i in range(FEATURES))]
    sheet = ["bag,site,label,time,event"]
    for bag in range(BAGS):
        site = bag % SITES
        rows += [f"{bag}," + ",".join(f"{draw.gauss(0, 1):.3f}" for _ in range(FEATURES)) for _ in range(INSTANCES)]
        time, end = draw.expovariate(1 + site), draw.uniform(0, 2)
        label = draw.random() < (site + 1) / (SITES + 1)
        sheet.append(f"{bag},{'ABCD'[site]},{int(label)},{min(time, end):.5f},{int(time < end)}")
    (folder / "bags.csv").write_text("\n".join(rows))
    (folder / "labels.csv").write_text("\n".join(sheet))


def main(milgrad: str, cohorts: int) -> None:
    for task, main_score in (("classification", "auc"), ("survival", "c_index")):
        for folds in (["--folds", "5"], ["--leave-out", "site"]):
            above = below = significant = 0
            for seed in range(cohorts):
                with tempfile.TemporaryDirectory() as folder:
                    write_cohort(Path(folder), seed)
                    command = [milgrad, "cv", "bags.csv", "--labels", "labels.csv", "--task", task, *folds, "--json"]
                    command += [
                        "--embed",
                        "16",
                        "--hidden",
                        "8",
                        "--epochs",
                        "10",
                        "--batch-size",
                        "8",
                        "--lr",
                        "0.005",
                    ]
                    run = subprocess.run([*command, "--seed", str(seed)], cwd=folder, capture_output=True, check=True)
                scores = json.loads(run.stdout)["cv"]
                above += scores["interval"]["low"][main_score] > 0.5
                below += scores["interval"]["high"][main_score] < 0.5
                significant += scores.get("log_rank_p", 1) < 0.05
            p_values = f", p < 0.05 in {significant / cohorts:.1%}" if task == "survival" else ""
            print(
                task,
                *folds,
                f"interval above chance in {above / cohorts:.1%}, below in {below / cohorts:.1%}{p_values}",
            )


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()), int(sys.argv[2]) if len(sys.argv) > 2 else 200)

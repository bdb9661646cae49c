"""Print and draw score and time against the ratio, for the greedy summarizer, Graclus and a random partition.

This is Figure 1 of the GELSumm paper. A data set is a folder as compare.py takes it.
"""

import argparse
import shlex
import statistics
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from classify import find, pairs, score
from compare import measure

RATIOS = (1.0, 0.8, 0.6, 0.4, 0.2, 0.1)
SUMMARIZERS = ("greedy", "graclus", "random")


def summary_flags(summarizer: str, ratio: float, seed: int, edges: Path, scratch: Path) -> list[str]:
    """Return the flags that choose a summary. A random one deals the nodes out evenly, in a file."""
    if summarizer != "random":
        return ["--summarizer", summarizer, "--ratio", str(ratio)]
    nodes = pd.unique(pairs(edges, "other").to_numpy().ravel())
    supernodes = np.random.default_rng(seed).permutation(len(nodes)) % round(ratio * len(nodes))
    pd.Series(supernodes, nodes).to_csv(scratch / "partition.tsv", sep="\t", header=False)
    return ["--partition", str(scratch / "partition.tsv")]


def run(dataset: Path, summarizer: str, ratio: float, options: argparse.Namespace, scratch: Path) -> tuple[float, float]:
    """Return the mean score and the median seconds."""
    edges, vectors = find(dataset, "edges.tsv"), scratch / "vectors.txt"
    if edges is None:
        raise SystemExit(f"{dataset} has no edges.tsv")
    scores, times = [], []
    for seed in range(1, options.seeds + 1):
        command = [options.gelsumm, "embed", str(edges), "-o", str(vectors), "--seed", str(seed), *shlex.split(options.flags)]
        times.append(measure(command + summary_flags(summarizer, ratio, seed, edges, scratch), scratch)[0])
        scores.append(score(dataset, vectors))
    return statistics.mean(scores), statistics.median(times)


def plot(results: pd.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    datasets = results["dataset"].unique()
    figure = Figure(figsize=(3.2 * len(datasets), 5), layout="constrained")
    for column, dataset in zip(figure.subplots(2, len(datasets), squeeze=False, sharex=True).T, datasets):
        for panel, measured in zip(column, ("score", "seconds")):
            for summarizer, rows in results[results["dataset"] == dataset].groupby("summarizer", sort=False):
                panel.plot(rows["ratio"], rows[measured], "o-", label=summarizer)
            panel.set(ylabel=measured)
        column[0].set(title=dataset)
        column[1].set(xlabel="ratio", ylim=(0, None))
    figure.axes[0].legend()
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--gelsumm", default="gelsumm", help="the command to run")
    parser.add_argument("--flags", default="--threads 2", help="for every run, such as '--model deepwalk'")
    parser.add_argument("--seeds", type=int, default=3, help="runs with seeds 1 to this")
    parser.add_argument("--plot", type=Path, help="draw the figure in this file")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for dataset in options.datasets:
            for summarizer in SUMMARIZERS:
                for ratio in RATIOS:
                    mean, seconds = run(dataset, summarizer, ratio, options, Path(scratch))
                    print(f"{dataset.name}\t{summarizer}\t{ratio}\t{mean:.2f}\t{seconds:.3f}", flush=True)
                    rows.append((dataset.name, summarizer, ratio, mean, seconds))
    if options.plot:
        plot(pd.DataFrame(rows, columns=["dataset", "summarizer", "ratio", "score", "seconds"]), options.plot)


if __name__ == "__main__":
    main()

"""Run gelsumm beside FastRP and ProNE, and print each one's score and seconds.

A data set is a folder with edges.tsv, gzipped or not, and perhaps labels.tsv and split.tsv. Our time is of the whole
process, from edge file to npz. A peer's is of its computation alone, from a matrix in memory to vectors in memory.
Our score is the mean of seeds 1 to 3, as in compare.py, and a time is the least of the runs.
"""

import argparse
import gzip
import math
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from classify import find, score
from scale import recovered
from scipy import sparse
from spectral import Vectors, fastrp, prone

PEERS = {"fastrp": fastrp, "prone": prone}
OURS = {"default": [], "whole": ["--ratio", "1"]}
MOST_CLASSES = 200  # more are planted communities, too many for a logistic regression


def quickest(work: Callable[[], object]) -> float:
    """Return the least seconds of three runs, or of as many as start within five seconds."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 5:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def run_peer(name: str, edges: Path, vectors: Path) -> float:
    ends, ids = pd.factorize(pd.read_csv(edges, sep="\t", header=None).to_numpy().ravel())
    sources, targets = ends.astype(np.int32).reshape(-1, 2).T
    one_way = sparse.csr_array((np.ones(len(sources), np.float32), (sources, targets)), shape=(len(ids), len(ids)))
    adjacency = one_way.maximum(one_way.T)
    found: dict[str, Vectors] = {}
    seconds = quickest(lambda: found.update(data=PEERS[name](adjacency)))
    np.savez(vectors, data=found["data"], IDs=ids.astype(str))
    return seconds


def rate(dataset: Path, vectors: Path) -> float:
    if (path := find(dataset, "labels.tsv")) is None:
        return math.nan
    labels = pd.read_csv(path, sep="\t", header=None)[1]
    return recovered(vectors, labels) if labels.nunique() > MOST_CLASSES else score(dataset, vectors)


def run_ours(command: list[str]) -> float:
    time.sleep(0.5)  # the scorer's BLAS threads spin for a while after their work
    began = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - began


def compare(dataset: Path, options: argparse.Namespace, scratch: Path) -> None:
    edges, vectors = find(dataset, "edges.tsv"), scratch / "vectors.npz"
    if edges is None:
        raise SystemExit(f"{dataset} has no edges.tsv")
    if edges.suffix == ".gz":
        packed, edges = edges, scratch / "edges.tsv"
        edges.write_bytes(gzip.decompress(packed.read_bytes()))
    for run in options.run or [*OURS, *PEERS]:
        if run in PEERS:
            trials = [(run_peer(run, edges, vectors), rate(dataset, vectors))]
        else:
            command = [options.gelsumm, "-q", "embed", str(edges), "-o", str(vectors), *OURS[run]]
            trials = [(run_ours([*command, "--seed", str(seed)]), rate(dataset, vectors)) for seed in range(1, options.seeds + 1)]
        seconds, scores = zip(*trials)
        print(f"{dataset.name}\t{run}\t{statistics.mean(scores):.1f}\t{min(seconds):.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--gelsumm", default="gelsumm", help="the command to run")
    parser.add_argument("--run", action="append", choices=[*OURS, *PEERS], help="may be repeated")
    parser.add_argument("--seeds", type=int, default=3, help="gelsumm runs with seeds 1 to this")
    options = parser.parse_args()
    print("data set\trun\tscore\tseconds")
    with tempfile.TemporaryDirectory() as scratch:
        for dataset in options.datasets:
            compare(dataset, options, Path(scratch))


if __name__ == "__main__":
    main()

"""Run gelsumm beside its peers, from edge file to word2vec text, and print score, time and peak memory.

A data set is a folder with edges.tsv and labels.tsv, gzipped or not, and perhaps split.tsv.
"""

import argparse
import gzip
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from classify import find, score

OURS = {
    "default": "",
    "one-thread": "--threads 1",
    "whole": "--ratio 1",
    "deepwalk": "--model deepwalk --ratio 0.2",
}
PEERS = ("grape", "gensim")


def measure(command: list[str], scratch: Path) -> tuple[float, float]:
    """Return a command's seconds and peak resident megabytes. GNU time keeps our own memory out of the figure."""
    report = scratch / "memory"
    time.sleep(0.5)  # the scorer's BLAS threads spin for a while after their work
    began = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", "-o", str(report), *command], capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - began
    if done.returncode != 0:
        sys.exit(f"{shlex.join(command)} failed:\n{done.stderr}")
    return seconds, int(report.read_text()) * 1024 / 1e6


def commands(run: str, edges: Path, vectors: Path, options: argparse.Namespace) -> list[list[str]]:
    """Return one command for a peer, and one a seed for gelsumm."""
    if run in PEERS:
        python = options.grape_python if run == "grape" else sys.executable
        return [[python, str(Path(__file__).with_name("peers.py")), run, str(edges), str(vectors), str(options.threads)]]
    ours = [options.gelsumm, "embed", str(edges), "-o", str(vectors), "--threads", str(options.threads)]
    return [[*ours, "--seed", str(seed), *shlex.split(OURS.get(run, run))] for seed in range(1, options.seeds + 1)]


def compare(dataset: Path, options: argparse.Namespace, scratch: Path) -> None:
    edges, vectors = find(dataset, "edges.tsv"), scratch / "vectors.txt"
    if edges is None:
        sys.exit(f"{dataset} has no edges.tsv")
    if edges.suffix == ".gz":
        packed, edges = edges, scratch / "edges.tsv"
        edges.write_bytes(gzip.decompress(packed.read_bytes()))
    for run in options.run or [*OURS, *PEERS]:
        trials = [(*measure(command, scratch), score(dataset, vectors)) for command in commands(run, edges, vectors, options)]
        seconds, megabytes, scores = zip(*trials)
        print(f"{dataset.name}\t{run}\t{statistics.mean(scores):.1f}\t{statistics.median(seconds):.3f}\t{max(megabytes):.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--gelsumm", default="gelsumm", help="the command to run")
    parser.add_argument("--grape-python", default=sys.executable, help="a Python that has ensmallen")
    parser.add_argument("--run", action="append", help=f"one of {', '.join([*OURS, *PEERS])}, or gelsumm's flags; may be repeated")
    parser.add_argument("--seeds", type=int, default=3, help="gelsumm runs with seeds 1 to this")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    print("data set\trun\tscore\tseconds\tMB")
    with tempfile.TemporaryDirectory() as scratch:
        for dataset in options.datasets:
            compare(dataset, options, Path(scratch))


if __name__ == "__main__":
    main()

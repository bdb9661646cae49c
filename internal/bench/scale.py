"""Take graphs through import, training and export, then read and update them, and print time and peak memory.

A data set is a folder that internal/bench/generate wrote. The score is the percentage of sampled nodes whose
vector is nearest to the mean vector of their own planted community. It reads /proc, so it needs Linux.
"""

import argparse
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

READS, SEARCHES, UPDATES, SCORED = 100_000, 50, 100_000, 50_000


def measure(line: str) -> tuple[float, float, float]:
    """Return a shell line's seconds, and its peak resident megabytes without and with mapped files."""
    peaks, began = {"RssAnon": 0, "VmHWM": 0}, time.perf_counter()
    process = subprocess.Popen(f"exec {line} >/dev/null", shell=True)
    while process.poll() is None:
        for name, kibibytes in re.findall(r"(RssAnon|VmHWM):\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            peaks[name] = max(peaks[name], 1024 * int(kibibytes))
        time.sleep(0.02)
    if process.returncode != 0:
        raise SystemExit(f"{line} failed")
    return time.perf_counter() - began, peaks["RssAnon"] / 1e6, peaks["VmHWM"] / 1e6


def recovered(vectors: Path, community: pd.Series) -> float:
    """Take the means from one half of the nodes, and score nodes of the other."""
    with np.load(vectors) as file:
        truth, data = community.to_numpy()[file["IDs"].astype(int)], file["data"]
    data /= np.linalg.norm(data, axis=1, keepdims=True).clip(1e-30)
    mixed = np.random.default_rng(0).permutation(len(data))
    known, tested = mixed[: len(data) // 2], mixed[len(data) // 2 :][:SCORED]
    means = pd.DataFrame(data[known]).groupby(truth[known]).mean()
    directions = means.to_numpy() / np.linalg.norm(means, axis=1, keepdims=True)
    return float(100 * np.mean(means.index[(data[tested] @ directions.T).argmax(axis=1)] == truth[tested]))


def kindred(db: Path, options: argparse.Namespace, searches: Path, community: pd.Series) -> float:
    """Return the percentage of the hits of some searches that are in the query's community."""
    line = f"{options.gelsumm} -q similar {db} {options.flags} - <{searches}"
    rows = [row.split("\t") for row in subprocess.check_output(line, shell=True, text=True).splitlines()]
    return 100 * sum(bool(community[int(query)] == community[int(hit)]) for query, hit, _ in rows) / len(rows)


def write_requests(nodes: int, scratch: Path) -> None:
    """Write random ids, and changes of which a tenth are at node 0, the hub."""
    random = np.random.default_rng(1)
    np.savetxt(scratch / "reads", np.append(0, random.integers(nodes, size=READS)), fmt="%d")
    np.savetxt(scratch / "searches", np.append(0, random.integers(nodes, size=SEARCHES)), fmt="%d")
    pairs = random.integers(1, nodes, size=(UPDATES, 2))
    pairs[::10, 0] = 0
    np.savetxt(scratch / "updates", pairs, fmt="+ %d %d")


def run(dataset: Path, options: argparse.Namespace, scratch: Path) -> float:
    """Return the seconds from edge file to exported vectors."""
    community = pd.read_csv(dataset / "labels.tsv", sep="\t", header=None)[1]
    write_requests(len(community), scratch)

    def stage(command: str, rest: str = "") -> float:
        seconds, own, mapped = measure(f"{options.gelsumm} -q {command} {scratch / 'db'} {options.flags} {rest}")
        print(f"{dataset.name}\t{command}\t{seconds:.1f} s\t{own:.0f} MB\t{mapped:.0f} MB with mapped files", flush=True)
        return seconds

    total = stage("import", shlex.quote(str(dataset / "edges.tsv"))) + stage("train")
    if options.no_export:
        score = kindred(scratch / "db", options, scratch / "searches", community)
    else:
        total += stage("export", f"-o {scratch / 'v.npz'}")
        score = recovered(scratch / "v.npz", community)
    edges = re.findall(r'"edges":(\d+)', subprocess.check_output([options.gelsumm, "list", scratch / "db", "--json"], text=True))[0]
    disk = sum(file.stat().st_size for file in (scratch / "db").iterdir()) / 1e6
    print(f"{dataset.name}\t{edges} edges\t{total:.1f} s\t{disk:.0f} MB on disk\tscore {score:.1f}", flush=True)
    stage("vector", f"{options.serving_flags} - <{scratch / 'reads'}")
    stage("similar", f"{options.serving_flags} - <{scratch / 'searches'}")
    stage("update", f"{options.serving_flags} {scratch / 'updates'}")
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--gelsumm", default="gelsumm", help="the command to run")
    parser.add_argument("--flags", default="", help="for every command, such as '--threads 2'")
    parser.add_argument("--serving-flags", default="", help="for the reads and updates, such as '--memory 1GB'")
    parser.add_argument("--no-export", action="store_true", help="score the hits of searches, where the vectors are too many to load")
    options = parser.parse_args()
    totals = []
    for dataset in options.datasets:
        with tempfile.TemporaryDirectory() as scratch:
            totals.append(run(dataset, options, Path(scratch)))
    print("time against the first:", *(f"{total / totals[0]:.1f}" for total in totals))


if __name__ == "__main__":
    main()

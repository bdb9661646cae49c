"""Compare gcn's training time and peak memory with PyTorch Geometric's.

Usage: pyg.py DATASET... [--threads N] [--epochs N] [--runs N] [--dense]

Run it from the repository's root, with a Python that has torch_geometric and scikit-learn.
Both sides train two layers of 64 units with dropout and Adam, and validate after every epoch.
A time runs from data in memory to the trained model, and is the least of the runs. Memory is the
peak resident size of the process. PyG gets sparse features, unless --dense, and a sparse adjacency.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

NAMES = ("nodes.txt", "edges.tsv", "features.svm", "labels.tsv")


def files_of(dataset: Path) -> list[str]:
    return [str(next(dataset.glob(f"{name}*"))) for name in NAMES]


def split_of(dataset: Path) -> str:
    """Return the data set's split, or else 20 nodes a class to train on and 30 to validate."""
    if (dataset / "split.tsv").exists():
        return (dataset / "split.tsv").read_text()
    seen, rows = Counter[str](), []
    for node, label in (line.split() for line in (dataset / "labels.tsv").read_text().splitlines()):
        seen[label] += 1
        if seen[label] <= 50:
            rows.append(f"{node}\t{'train' if seen[label] <= 20 else 'val'}\n")
    return "".join(rows)


def train_pyg(dataset: Path, split_file: Path, epochs: int, threads: int, dense: bool) -> float:
    """Train PyG's GCN and return the seconds taken. Node ids are numbers from 0."""
    import numpy as np
    import torch
    from sklearn.datasets import load_svmlight_file
    from sklearn.preprocessing import normalize
    from torch.nn import functional
    from torch_geometric.nn import GCNConv
    from torch_geometric.nn.conv.gcn_conv import gcn_norm
    from torch_geometric.utils import to_torch_csr_tensor, to_undirected

    warnings.simplefilter("ignore", UserWarning)
    torch.set_num_threads(threads)
    nodes, edges, features, labels = files_of(dataset)
    order = len(np.loadtxt(nodes))
    rows, ids = load_svmlight_file(features, zero_based=True, dtype=np.float32)
    entries = normalize(rows).tocoo()
    x = torch.sparse_coo_tensor(np.stack([ids[entries.row], entries.col]), entries.data, (order, rows.shape[1]))
    x = x.to_dense() if dense else x.to_sparse_csr()
    y, labelled = torch.zeros(order, dtype=torch.long), torch.from_numpy(np.loadtxt(labels, dtype=int))
    y[labelled[:, 0]] = labelled[:, 1]
    split = np.loadtxt(split_file, dtype=str)
    train, val = (torch.from_numpy(split[split[:, 1] == part, 0].astype(int)) for part in ("train", "val"))
    edge_index = to_undirected(torch.from_numpy(np.loadtxt(edges, dtype=int).T))
    first, second = GCNConv(x.shape[1], 64, normalize=False), GCNConv(64, int(y.max()) + 1, normalize=False)
    adam = torch.optim.Adam([*first.parameters(), *second.parameters()], lr=0.01, weight_decay=0.005)

    began = time.perf_counter()
    adjacency = to_torch_csr_tensor(*gcn_norm(edge_index, num_nodes=order), size=order)

    def loss(part: torch.Tensor, training: bool) -> torch.Tensor:
        hidden = functional.dropout(first(x, adjacency).relu(), 0.5, training)
        return functional.cross_entropy(second(hidden, adjacency)[part], y[part])

    for _ in range(epochs):
        adam.zero_grad()
        torch.autograd.backward(loss(train, True))
        adam.step()
        with torch.no_grad():
            loss(val, False)
    return time.perf_counter() - began


def measure(command: list[str], runs: int, threads: int) -> tuple[float, float]:
    """Return the least seconds that the command prints, and its least peak in MiB."""
    environment = os.environ | {"OMP_NUM_THREADS": str(threads), "GOMAXPROCS": str(threads)}
    seconds, peaks = [], []
    for _ in range(runs):
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as child:
            assert child.stdout
            seconds.append(float(child.stdout.read()))
            peaks.append(os.wait4(child.pid, 0)[2].ru_maxrss / 1024)
    return min(seconds), min(peaks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("datasets", type=Path, nargs="+")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--epochs", type=int, default=200)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--dense", action="store_true")
    # Heavy imports stay in children, as a child's peak starts from its parent's size.
    parser.add_argument("--train-pyg", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.train_pyg:
        print(train_pyg(args.datasets[0], args.train_pyg, args.epochs, args.threads, args.dense))
        return
    with tempfile.TemporaryDirectory() as folder:
        program, split = f"{folder}/gcn", f"{folder}/split.tsv"
        subprocess.run(["go", "build", "-o", program, "./internal/bench/gcn"], check=True)
        common = [f"--epochs={args.epochs}", f"--threads={args.threads}"]
        for dataset in args.datasets:
            this = [sys.executable, __file__, str(dataset), *common, *["--dense"] * args.dense]
            Path(split).write_text(split_of(dataset))
            peer_time, peer_peak = measure([*this, f"--train-pyg={split}"], args.runs, args.threads)
            print(f"{dataset.name}\tPyG\t{peer_time:.2f} s\t{peer_peak:.0f} MiB", flush=True)
            for ratio in (1, 0.2):
                command = [program, *common, f"--ratio={ratio}", *files_of(dataset), split]
                seconds, peak = measure(command, args.runs, args.threads)
                ratios = f"{peer_time / seconds:.1f} times as fast\t{peak / peer_peak:.2f} of the memory"
                print(f"{dataset.name}\tr = {ratio}\t{seconds:.2f} s\t{peak:.0f} MiB\t{ratios}", flush=True)


if __name__ == "__main__":
    main()

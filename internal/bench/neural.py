"""Measure the neural models' test accuracy through the command line.

Usage: neural.py EXPERIMENT DATASET [--seeds N] [-- TRAIN FLAGS...]

  accuracy   train on the data set's split, or else on 20 nodes a class with 30 to validate
  inductive  train sage without the test nodes, add them, and predict with no training
  vectors    score unsupervised sage vectors and the raw features under one linear classifier
  graphs     train sage on the first four graphs in graphs.tsv, and predict the others

DATASET is a folder with nodes.txt, edges.tsv, features.svm and labels.tsv, each perhaps gzipped.
"""

import argparse
import io
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from classify import find, pairs
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

FILES = {"nodes": "nodes.txt", "edges": "edges.tsv", "features": "features.svm", "labels": "labels.tsv"}


def load_split(dataset: Path, labels: pd.Series) -> pd.Series:
    """Return the part that each node is in."""
    if path := find(dataset, "split.tsv"):
        return pairs(path, "part").set_index("node")["part"]
    mixed = labels.sample(frac=1, random_state=0)
    rank = mixed.groupby(mixed).cumcount()
    return pd.cut(rank, [-1, 19, 49, np.inf], labels=["train", "val", "test"]).astype(str)


class Experiment:
    def __init__(self, program: str, dataset: Path, folder: Path, flags: list[str]) -> None:
        self.program, self.dataset, self.folder, self.flags = program, dataset, folder, flags
        self.labels = pairs(find(dataset, "labels.tsv"), "label").set_index("node")["label"]
        self.split = load_split(dataset, self.labels)
        self.train_nodes, self.test_nodes = (self.split.index[self.split == part] for part in ("train", "test"))

    def run(self, command: str, *args: str, db: str = "db") -> str:
        call = [self.program, "-q", command, str(self.folder / db), *args]
        return subprocess.run(call, check=True, stdout=subprocess.PIPE, text=True).stdout

    def load(self, without: pd.Index, db: str = "db") -> None:
        """Import all but some nodes, and no test label."""
        for kind, name in FILES.items():
            lines = pd.read_csv(find(self.dataset, name), sep="\0", header=None, dtype=str)[0]
            ids = lines.str.split(n=2, expand=True)
            absent = without.union(self.test_nodes) if kind == "labels" else without
            hidden = ids[0].isin(absent) | (ids[1].isin(absent) if kind == "edges" else False)
            (self.folder / name).write_text("\n".join(lines[~hidden]) + "\n")
        self.split.drop(without, errors="ignore").to_csv(self.folder / "split.tsv", sep="\t", header=False)
        files = [f"--{kind}={self.folder / name}" for kind, name in FILES.items() if kind != "edges"]
        self.run("import", str(self.folder / "edges.tsv"), f"--split={self.folder / 'split.tsv'}", *files, db=db)

    def train(self, seed: int, *flags: str, db: str = "db") -> None:
        self.run("train", f"--seed={seed}", *flags, *self.flags, db=db)

    def predicted(self, db: str = "db") -> float:
        rows = pd.read_csv(io.StringIO(self.run("predict", "--no-train", db=db)), sep="\t", header=None, dtype=str)
        guesses = rows.set_index(0)[1].reindex(self.test_nodes)
        return float(100 * (guesses == self.labels[self.test_nodes]).mean())

    def classified(self, rows: Any, nodes: pd.Index) -> float:
        """Return the accuracy of logistic regression on rows of unit length."""
        seen, unseen = (normalize(rows[nodes.get_indexer(part)]) for part in (self.train_nodes, self.test_nodes))
        classifier = LogisticRegression(max_iter=500).fit(seen, self.labels[self.train_nodes])
        return float(100 * classifier.score(unseen, self.labels[self.test_nodes]))

    def report_features(self) -> None:
        rows, ids = load_svmlight_file(str(find(self.dataset, "features.svm")), zero_based=True)
        nodes = pd.Index(ids.astype(int).astype(str))
        blank = self.split.index.difference(nodes)
        rows.resize(len(nodes) + len(blank), rows.shape[1])
        print(f"{self.classified(rows, nodes.append(blank)):.1f}\tfeatures alone")

    def accuracy(self, seeds: int) -> Iterator[float]:
        self.load(pd.Index([]))
        for seed in range(seeds):
            self.train(seed)
            yield self.predicted()

    def inductive(self, seeds: int) -> Iterator[float]:
        for seed in range(seeds):
            db = f"db{seed}"
            self.load(self.test_nodes, db)
            self.train(seed, "--model=sage", db=db)
            self.load(pd.Index([]), db)
            yield self.predicted(db)

    def vectors(self, seeds: int) -> Iterator[float]:
        self.report_features()
        self.load(pd.Index([]))
        for seed in range(seeds):
            self.train(seed, "--model=sage", "--loss=unsupervised")
            self.run("export", "-o", str(self.folder / "vectors.txt"))
            table = pd.read_csv(self.folder / "vectors.txt", sep=" ", skiprows=1, header=None, index_col=0)
            yield self.classified(table.to_numpy(), table.index.astype(str))

    def graphs(self, seeds: int) -> Iterator[float]:
        graph = pairs(find(self.dataset, "graphs.tsv"), "graph").set_index("node")["graph"]
        seen = graph.isin(graph.unique()[:4])
        self.split = seen.map({True: "train", False: "test"})
        self.train_nodes, self.test_nodes = graph.index[seen], graph.index[~seen]
        print(f"{100 * self.labels[self.test_nodes].value_counts(normalize=True).max():.1f}\tthe commonest test label")
        self.report_features()
        return self.inductive(seeds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("experiment", choices=["accuracy", "inductive", "vectors", "graphs"])
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--gelsumm", default="gelsumm", help="the program to run")
    end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    args, flags = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1 :]
    with tempfile.TemporaryDirectory() as folder:
        experiment = Experiment(args.gelsumm, args.dataset, Path(folder), flags)
        measure: Callable[[int], Iterator[float]] = getattr(experiment, args.experiment)
        scores = list(measure(args.seeds))
    print(f"{np.mean(scores):.1f} ± {np.std(scores):.1f}\t{args.experiment} {args.dataset.name} {' '.join(flags)}")


if __name__ == "__main__":
    main()

"""Score node vectors by how well a linear classifier predicts the nodes' labels.

Usage: classify.py DATASET VECTORS...

DATASET is a folder with labels.tsv and perhaps split.tsv; each VECTORS is word2vec text or npz.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression


def find(dataset: Path, name: str) -> Path | None:
    """Return the data set's file of this name, gzipped or not."""
    return next((path for path in (dataset / name, dataset / f"{name}.gz") if path.exists()), None)


def pairs(path: Path | None, column: str) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", names=["node", column], dtype=str, keep_default_na=False)


def train_and_test(dataset: Path, labelled: pd.Index) -> tuple[pd.Index, pd.Index]:
    """Use the data set's split, or else halve the labelled nodes in a fixed way."""
    if path := find(dataset, "split.tsv"):
        part = pairs(path, "part").set_index("node")["part"]
        return part.index[part == "train"], part.index[part == "test"]
    ordered = pd.Index(sorted(labelled, key=lambda node: (len(node), node)))
    mixed, half = ordered[np.random.default_rng(0).permutation(len(ordered))], len(ordered) // 2
    return mixed[:half], mixed[half:]


def read_vectors(path: Path) -> pd.DataFrame:
    if path.suffix == ".npz":
        with np.load(path) as file:
            return pd.DataFrame(file["data"], index=file["IDs"])
    return pd.read_csv(path, sep=" ", skiprows=1, header=None, index_col=0, dtype={0: str}, keep_default_na=False)


def score(dataset: Path, vectors: Path) -> float:
    """Return accuracy in percent; with several labels a node, micro-F1 of as many guesses as it has labels."""
    labels = pairs(find(dataset, "labels.tsv"), "label")
    truth = pd.crosstab(labels["node"], labels["label"]) > 0
    table = read_vectors(vectors)
    table = table.div(np.linalg.norm(table, axis=1).clip(1e-30), axis=0)
    train, test = train_and_test(dataset, truth.index)
    seen, unseen = (table.reindex(nodes, fill_value=0).to_numpy() for nodes in (train, test))
    known, hidden = (truth.loc[nodes].to_numpy() for nodes in (train, test))

    if truth.sum(axis=1).max() == 1:
        guesses = LogisticRegression(max_iter=500).fit(seen, known.argmax(axis=1)).predict(unseen)
        return float(100 * np.mean(guesses == hidden.argmax(axis=1)))
    margins = np.column_stack([
        LogisticRegression(solver="liblinear").fit(seen, column).decision_function(unseen)
        if column.any() else np.full(len(unseen), -np.inf)
        for column in known.T
    ])
    right = sum(row[np.argsort(-margin)[: row.sum()]].sum() for margin, row in zip(margins, hidden))
    return float(100 * right / hidden.sum())


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for name in sys.argv[2:]:
        print(f"{score(Path(sys.argv[1]), Path(name)):.1f}\t{name}")

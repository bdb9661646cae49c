"""Score gelsumm's predict, cluster and outliers, with the gelsumm on the PATH.

Usage: analysis.py predict|features|cluster|outliers DATASET...

DATASET is a folder with edges.tsv and, except for outliers, labels.tsv and perhaps split.tsv.
The task features is predict with features.svm.
"""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from classify import find, pairs, score, train_and_test
from sklearn.cluster import KMeans
from sklearn.datasets import load_svmlight_file
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import (
    average_precision_score,
    normalized_mutual_info_score,
    roc_auc_score,
)
from sklearn.preprocessing import normalize

PLANTED, PLANTED_EDGES = 200, 20


def gelsumm(*arguments: object) -> bytes:
    return subprocess.run(["gelsumm", "-q", *map(str, arguments)], check=True, stdout=subprocess.PIPE).stdout


def table(output: bytes, *columns: str) -> pd.DataFrame:
    return pd.read_csv(io.BytesIO(output), sep="\t", names=["node", *columns], dtype=str, keep_default_na=False)


def predict(dataset: Path, work: Path) -> str:
    """Compare with classify.py on the same vectors. The database is given the training labels alone."""
    labels = pairs(find(dataset, "labels.tsv"), "label")
    train, test = train_and_test(dataset, pd.Index(labels["node"].unique()))
    labels[labels["node"].isin(train)].to_csv(work / "labels.tsv", sep="\t", header=False, index=False)
    pd.Series(test).to_csv(work / "nodes.txt", header=False, index=False)
    gelsumm("import", work / "db", find(dataset, "edges.tsv"), "--labels", work / "labels.tsv", "--nodes", work / "nodes.txt")
    gelsumm("export", work / "db", "-o", work / "vectors.txt")
    truth = labels[labels["node"].isin(test)]
    counts = truth["node"].value_counts()
    ranked = table(gelsumm("predict", work / "db", "-k", counts.max()), "label", "probability")
    guesses = ranked[ranked.groupby("node").cumcount() < ranked["node"].map(counts)]
    return f"predict {100 * len(guesses.merge(truth)) / len(truth):.1f}, regression {score(dataset, work / 'vectors.txt'):.1f}"


def features(dataset: Path, work: Path) -> str:
    """Compare with scikit-learn on the features alone, by accuracy or, for two labels, by ROC AUC."""
    labels = pairs(find(dataset, "labels.tsv"), "label").set_index("node")["label"]
    train, test = train_and_test(dataset, labels.index)
    labels[train].to_csv(work / "labels.tsv", sep="\t", header=False)
    pd.Series(test).to_csv(work / "nodes.txt", header=False, index=False)
    given = ["--features", find(dataset, "features.svm"), "--labels", work / "labels.tsv", "--nodes", work / "nodes.txt"]
    gelsumm("import", work / "db", find(dataset, "edges.tsv"), *given)

    def measure(probabilities: pd.DataFrame) -> str:
        if len(probabilities.columns) == 2:
            return f"{100 * roc_auc_score(labels[test] == probabilities.columns[1], probabilities.iloc[:, 1]):.1f}"
        return f"{100 * np.mean(probabilities.idxmax(axis=1).to_numpy() == labels[test].to_numpy()):.1f}"

    ranked = table(gelsumm("predict", work / "db", "-k", 2), "label", "probability").astype({"probability": float})
    ours = ranked.pivot(index="node", columns="label", values="probability").loc[test]
    x, ids = load_svmlight_file(str(find(dataset, "features.svm")), zero_based=True)
    x.resize(x.shape[0] + 1, x.shape[1])  # a row of zeros, for the nodes without features
    rows = pd.Index(ids.astype(int).astype(str))
    x, peer = (x.toarray(), HistGradientBoostingClassifier(random_state=0)) if x.shape[1] <= 32 else (x, LogisticRegression(max_iter=500))
    peer.fit(x[rows.get_indexer(train)], labels[train])
    alone = pd.DataFrame(peer.predict_proba(x[rows.get_indexer(test)]), columns=peer.classes_)
    return f"predict {measure(ours)}, features alone {measure(alone)}"


def cluster(dataset: Path, work: Path) -> str:
    """Compare by NMI with the labels, over the nodes that have an edge and a label."""
    import networkx as nx

    labels = pairs(find(dataset, "labels.tsv"), "label").groupby("node")["label"].first()
    k = labels.nunique()
    gelsumm("import", work / "db", find(dataset, "edges.tsv"))
    gelsumm("export", work / "db", "-o", work / "vectors.npz")

    def nmi(clusters: pd.Series) -> str:
        both = clusters.index.intersection(labels.index)
        return f"{100 * normalized_mutual_info_score(labels[both], clusters[both]):.1f} in {clusters.nunique()}"

    given, chosen = (table(gelsumm("cluster", work / "db", *flags), "cluster").set_index("node")["cluster"] for flags in (["-k", str(k)], []))
    vectors = np.load(work / "vectors.npz")
    means = pd.Series(KMeans(k, n_init=10, random_state=0).fit_predict(normalize(vectors["data"])), vectors["IDs"])
    communities = nx.community.louvain_communities(nx.read_edgelist(find(dataset, "edges.tsv")), seed=0)
    louvain = pd.Series({node: number for number, nodes in enumerate(communities) for node in nodes})
    return f"-k {nmi(given)}, without -k {nmi(chosen)}, k-means {nmi(means)}, Louvain {nmi(louvain)}"


def outliers(dataset: Path, work: Path) -> str:
    """Plant nodes that link to others drawn uniformly, before the import."""
    nodes, random = np.unique(pairs(find(dataset, "edges.tsv"), "target").to_numpy(str)), np.random.default_rng(1)
    lines = [f"planted{i}\t{node}\n" for i in range(PLANTED) for node in random.choice(nodes, PLANTED_EDGES, replace=False)]
    (work / "planted.tsv").write_text("".join(lines))
    gelsumm("import", work / "db", find(dataset, "edges.tsv"), work / "planted.tsv")
    found = table(gelsumm("outliers", work / "db"), "score")
    return f"average precision {average_precision_score(found['node'].str.startswith('planted'), found['score'].astype(float)):.2f}"


if __name__ == "__main__":
    tasks = {"predict": predict, "features": features, "cluster": cluster, "outliers": outliers}
    if len(sys.argv) < 3 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    for name in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as folder:
            print(f"{Path(name).name}: {tasks[sys.argv[1]](Path(name), Path(folder))}", flush=True)

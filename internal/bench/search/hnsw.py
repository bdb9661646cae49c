"""Time hnswlib on unit vectors at a recall of 0.95, and print JSON: hnsw.py VECTORS.f32 DIM INDEX ROW...

The index is kept in the file INDEX, and made anew if that holds other vectors.
"""

import json
import sys
import time
from pathlib import Path

import hnswlib
import numpy as np
from numpy.typing import NDArray

K = 10
RECALL = 0.95
# Each breadth is a quarter more than the last, so the first to reach the recall is not far past it.
BREADTHS = [round(16 * 1.25**step) for step in range(28)]


def index_of(vectors: NDArray[np.float32], rows: list[int], path: Path) -> hnswlib.Index:
    if path.exists():
        kept = hnswlib.Index(space="ip", dim=vectors.shape[1])
        kept.load_index(str(path))
        if kept.element_count == len(vectors) and np.allclose(kept.get_items(rows), vectors[rows], atol=1e-5):
            return kept
    index = hnswlib.Index(space="ip", dim=vectors.shape[1])
    index.init_index(len(vectors), M=16, ef_construction=100, random_seed=1)
    began = time.perf_counter()
    index.add_items(vectors)
    print(f"hnswlib built its index in {time.perf_counter() - began:.0f} s", file=sys.stderr)
    index.save_index(str(path))
    return index


def main() -> None:
    vectors = np.fromfile(sys.argv[1], np.float32).reshape(-1, int(sys.argv[2]))
    path, rows = Path(sys.argv[3]), [int(row) for row in sys.argv[4:]]
    queries = vectors[rows]
    # A query finds itself too, so every search asks for one more.
    last = np.concatenate(
        [
            np.partition(block @ vectors.T, -K - 1)[:, -K - 1].copy()
            for block in np.array_split(queries, len(queries) // 50 + 1)
        ]
    )
    index = index_of(vectors, rows, path)
    for breadth in BREADTHS:
        index.set_ef(breadth)
        began = time.perf_counter()
        labels, distances = index.knn_query(queries, K + 1, num_threads=1)
        each = (time.perf_counter() - began) / len(queries)
        good = (1 - distances >= last[:, None] - 1e-6) & (labels != np.array(rows)[:, None])
        recall = float(np.minimum(good.sum(axis=1), K).mean() / K)
        if recall >= RECALL:
            break
    print(json.dumps({"ef": breadth, "recall": recall, "warm": each * 1e3, "megabytes": path.stat().st_size / 1e6}))


if __name__ == "__main__":
    main()

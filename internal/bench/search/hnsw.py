"""Time hnswlib on unit vectors: hnsw.py VECTORS.f32 DIM NODE..."""

import os
import sys
import time

import hnswlib
import numpy as np

K = 10


def main() -> None:
    vectors = np.fromfile(sys.argv[1], "<f4").reshape(-1, int(sys.argv[2]))
    queries = vectors[[int(node) for node in sys.argv[3:]]]
    # A query finds itself too, so every search asks for one more.
    last = np.concatenate(
        [
            np.partition(block @ vectors.T, -K - 1)[:, -K - 1].copy()
            for block in np.array_split(queries, len(queries) // 50 + 1)
        ]
    )
    index = hnswlib.Index(space="ip", dim=vectors.shape[1])
    index.init_index(len(vectors), M=16, ef_construction=64, random_seed=1)
    began = time.perf_counter()
    index.add_items(vectors, num_threads=os.cpu_count())
    built = time.perf_counter() - began
    for breadth in (16, 24, 32, 48, 64, 128, 256, 512, 1024):
        index.set_ef(breadth)
        began = time.perf_counter()
        _, distances = index.knn_query(queries, K + 1, num_threads=1)
        each = (time.perf_counter() - began) / len(queries)
        recall = (1 - distances[:, 1:] >= last[:, None] - 1e-6).mean()
        if recall >= 0.95:
            break
    print(
        f"hnswlib  recall {recall:.3f}  {each * 1e3:8.3f} ms  {index.index_file_size() / 1e6:4.0f} MB of index"
        f" at ef {breadth}; built in {built:.0f} s on {os.cpu_count()} threads"
    )


if __name__ == "__main__":
    main()

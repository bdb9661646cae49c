"""Embed an edge file with a peer, and write word2vec text.

Usage: peers.py grape|gensim EDGES OUTPUT THREADS

Both take 10 walks of 80 steps a node, window 10, 5 negatives, one epoch and 128 dimensions.
"""

import os
import random
import sys


def grape(edges: str, output: str, threads: int) -> None:
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    import ensmallen

    graph = ensmallen.Graph.from_csv(
        edge_path=edges, edge_list_separator="\t", edge_list_header=False,
        sources_column_number=0, destinations_column_number=1, directed=False, verbose=False,
    )
    model = ensmallen.models.SkipGram(
        embedding_size=128, window_size=10, number_of_negative_samples=5,
        walk_length=80, iterations=10, epochs=1, learning_rate=0.01, verbose=False,
    )
    vectors = model.fit_transform(graph)[0]
    with open(output, "w") as out:
        print(*vectors.shape, file=out)
        for name, vector in zip(graph.get_node_names(), vectors.tolist()):
            print(name, " ".join(f"{x:.6g}" for x in vector), file=out)


def gensim(edges: str, output: str, threads: int) -> None:
    from gensim.models import Word2Vec

    neighbors: dict[str, list[str]] = {}
    with open(edges) as lines:
        for line in lines:
            a, b = line.split()[:2]
            neighbors.setdefault(a, []).append(b)
            neighbors.setdefault(b, []).append(a)
    walks = [[start] for _ in range(10) for start in neighbors]
    random.shuffle(walks)
    for walk in walks:
        for _ in range(79):
            walk.append(random.choice(neighbors[walk[-1]]))
    model = Word2Vec(walks, vector_size=128, window=10, negative=5, sg=1, epochs=1, min_count=0, workers=threads)
    model.wv.save_word2vec_format(output)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    {"grape": grape, "gensim": gensim}[sys.argv[1]](sys.argv[2], sys.argv[3], int(sys.argv[4]))

"""FastRP and ProNE, the quickest published methods, in NumPy and SciPy. Both take a symmetric float32 matrix."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

DIM = 128
Vectors: TypeAlias = NDArray[np.float32]


def fastrp(adjacency: sparse.csr_array) -> Vectors:
    """Chen et al., 2019: a weighted sum of the third and fourth steps of a walk, applied to a sparse random matrix."""
    weights, beta = (0, 0, 1, 4), -0.5
    step, degrees = normalize(adjacency, "l1"), adjacency.sum(axis=1).clip(1)
    faces = np.array([1, -1, 0, 0, 0, 0], np.float32)
    power = faces[np.random.default_rng(0).integers(len(faces), size=(len(degrees), DIM), dtype=np.uint8)]
    power *= (degrees**beta)[:, None]
    total: Vectors = np.zeros_like(power)
    for weight in weights:
        power = step @ power
        if weight:
            total += weight * normalize(power)
    total -= total.mean(axis=0)  # or the direction that all walks tend to would drown the rest
    return total


def prone(adjacency: sparse.csr_array) -> Vectors:
    """Zhang et al., 2019: factorize the edges' shifted log probabilities, then filter by a band of the Laplacian's spectrum."""
    terms, mu, theta = 10, 0.2, 0.5
    step = normalize(adjacency, "l1")
    noise = step.sum(axis=0) ** 0.75
    shifted = step.copy()
    shifted.data = np.log(step.data * noise.sum() / noise[step.indices])
    left, values, _ = randomized_svd(shifted, DIM, n_iter=5, random_state=0)
    first = normalize(left * np.sqrt(values))

    identity = sparse.eye_array(adjacency.shape[0], dtype=np.float32, format="csr")
    looped = normalize(adjacency + identity, "l1")
    centred = (1 - mu) * identity - looped  # L - μI

    def times_exponent(x: Vectors) -> Vectors:
        product: Vectors = (centred @ (centred @ x) - x) / 2
        return product

    before, now = first, times_exponent(first)
    filtered = float(special.iv(0, theta)) * first
    for i in range(1, terms):  # the Chebyshev series of exp(-θx)
        filtered += float(2 * (-1) ** i * special.iv(i, theta)) * now
        if i + 1 < terms:
            before, now = now, 2 * times_exponent(now) - before
    left, values, _ = np.linalg.svd(looped @ (first - filtered), full_matrices=False)
    vectors: Vectors = normalize(left * np.sqrt(values))
    return vectors

"""Writes the files in this folder with SciPy, NumPy, pandas and pyarrow, and in want.json what those libraries read from them."""

import datetime
import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import io, sparse

HERE = Path(__file__).parent
Case = dict[str, Any]


def edges(path: str, rows: Any, nodes: Any = (), **options: Any) -> Case:
    """Rows are source, target, weight, and then perhaps a type and a time."""
    facts = {f"node {node}" for node in nodes}
    for source, target, weight, *rest in rows:
        facts |= {f"node {source}", f"node {target}", " ".join(map(str, ["edge", source, target, f"{weight:.6g}", *rest]))}
    return {"Path": path, "Options": options, "Facts": sorted(facts)}


def features(path: str, ids: Any, matrix: Any) -> Case:
    facts = {f"node {node}" for node in ids}
    facts |= {f"feature {ids[i]} {j} {matrix[i][j]:.6g}" for i, j in zip(*np.nonzero(matrix), strict=True)}
    return {"Path": path, "Features": True, "Facts": sorted(facts)}


def entries(matrix: Any, first: int = 0) -> list[tuple[int, int, float]]:
    return [(i + first, j + first, float(matrix[i, j])) for i, j in zip(*np.nonzero(matrix), strict=True)]


def scipy_cases() -> list[Case]:
    # The entries are out of order, one place is stored twice, and rows 0, 4 and 6 are empty.
    coo = sparse.coo_array(([2.5, 1, 4, 0.25, 3], ([5, 1, 2, 1, 3], [1, 2, 0, 2, 5])), shape=(7, 7))
    cases = []
    for name, matrix in {"coo": coo, "csr": sparse.csr_matrix(coo.copy(), dtype="f4"), "csc": sparse.csc_array(coo.copy(), dtype="i2")}.items():
        sparse.save_npz(HERE / name, matrix, compressed=name != "csc")
        dense = sparse.load_npz(HERE / f"{name}.npz").toarray()
        cases += [edges(f"{name}.npz", entries(dense), range(7)), features(f"{name}.npz", range(7), dense)]
    wide = sparse.csc_array(np.array([[0, 1, 0], [1, 1, 0]], dtype=bool))
    sparse.save_npz(HERE / "wide", wide)
    cases.append(edges("wide.npz", [(f"row:{i}", f"col:{j}", w) for i, j, w in entries(wide.toarray())], ["col:2"]))
    sparse.save_npz(HERE / "dia", sparse.eye(3))
    hermitian = np.array([[0, 2, 0], [2, 0, 5], [0, 5, 0]], dtype=complex)
    io.mmwrite(HERE / "hermitian.mtx", hermitian, symmetry="hermitian")
    return [*cases, edges("hermitian.mtx", entries(io.mmread(HERE / "hermitian.mtx").real, 1), Directed=True)]


def numpy_cases() -> list[Case]:
    index = np.array([[0, 1, 2**62 + 1], [1, 2, 0]])
    weight = np.array([0.5, 2, 3], dtype="f4")
    x = np.array([[0, 1.5], [2, 0], [0, 0]], dtype=">f2", order="F")
    names = np.array([["ann", "zoë"], ["zoë", "bob"], ["bob", "c"]])
    adjacency = np.array([[0, 1, 0, 0], [0, 0, 2.5, 0], [3, 0, 0, 0], [0, 0, 0, 0]])
    for name, array in {"index": index, "pairs": index.T, "names": names, "adjacency": adjacency}.items():
        np.save(HERE / name, array)
    np.savez_compressed(HERE / "pyg", x=x, edge_index=index, edge_weight=weight)
    with (HERE / "version3.npy").open("wb") as file:
        np.lib.format.write_array(file, x, version=(3, 0))
    pairs = [(a, b, 1) for a, b in index.T]
    return [
        edges("index.npy", pairs),
        edges("pairs.npy", pairs),
        edges("names.npy", [(a, b, 1) for a, b in names]),
        edges("adjacency.npy", entries(adjacency), range(4)),
        edges("pyg.npz", zip(*index, weight, strict=True)),
        features("pyg.npz", range(3), x),
        features("version3.npy", range(3), np.load(HERE / "version3.npy")),
    ]


def events(path: str, frame: Any) -> Case:
    times = [pd.Timestamp(time).value // 10**6 for time in frame["at"]]
    return edges(path, zip(frame.source, frame.target, frame.weight, frame.verb, times, strict=True), TypeColumn="verb", TimeColumn="at")


def table_cases() -> list[Case]:
    times = [pd.Timestamp(time) for time in ("2024-01-31 09:30:01.25", "1999-12-31", "2031-06-01 23:59:59")]
    frame = pd.DataFrame({"source": [123456789012345, 7, 100000000000], "target": ["007", 'Ng, "Al" & co', "#go"]})
    frame = frame.assign(weight=[0.1 + 0.2, 2, 1e-7], verb=["a b/c", "buy", "buy"], at=times)
    nodes = pd.DataFrame({"id": ["a", "b"], "born": times[:2], "tall": [True, False], "age": [30, None]})
    with pd.ExcelWriter(HERE / "book.xlsx") as book:
        frame.to_excel(book, sheet_name="Edges", startrow=2, startcol=1, index=False)
        nodes.to_excel(book, sheet_name="Nodes", index=False)
    table = pa.Table.from_pandas(frame)
    pq.write_table(table, HERE / "int96.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    shutil.rmtree(HERE / "parts", ignore_errors=True)
    pq.write_to_dataset(table.replace_schema_metadata(), HERE / "parts", partition_cols=["verb"], basename_template="part-{i}.parquet")
    return [
        events("book.xlsx#Edges", pd.read_excel(HERE / "book.xlsx", "Edges", skiprows=2, dtype={"target": str})),
        features("book.xlsx#Nodes", list(nodes.id), nodes[["tall", "age"]].fillna(0).to_numpy(float)),
        events("int96.parquet", pd.read_parquet(HERE / "int96.parquet")),
        events("parts", pd.read_parquet(HERE / "parts")),
    ]


def nested_case() -> Case:
    vector = pa.struct([("type", pa.int8()), ("size", pa.int32()), ("indices", pa.list_(pa.int32())), ("values", pa.list_(pa.float64()))])
    columns = {
        "id": ["a", "b", "c", "d"],
        "list": [None, [1.0, 2.0, 3.0], [4.0], [None, 5.0, None]],
        "map": pa.array([[(1, 9.0)], None, [(2, 9.0), (3, 9.0)], []], pa.map_(pa.int32(), pa.float64())),
        "spark": pa.array([(1, None, None, [0, 6, 0]), (0, 3, [0, 2], [7, 8]), None, (0, 3, [], [])], vector),
        "ragged": [[[9.0, 9.0], [9.0]]] * 4,
        "sizeless": [{"indices": [1], "values": [9.0]}] * 4,
        "records": [[{"i": 1, "v": 9.0}]] * 4,
        "day": [datetime.date(2020, 1, 1)] * 4,
        "clock": [datetime.time(9, 30)] * 4,
        "age": [30, 40, 50, 60],
        "reordered": [{"indices": [1], "size": 2, "type": 0, "values": [2.5]}] * 4,
    }
    pq.write_table(pa.table(columns), HERE / "nested.parquet", store_schema=False)
    rows = [[0, 0, 0, 0, 6, 0, 30], [1, 2, 3, 7, 0, 8, 40], [4, 0, 0, 0, 0, 0, 50], [0, 5, 0, 0, 0, 0, 60]]
    return features("nested.parquet", "abcd", [[*row, 0, 2.5] for row in rows])


if __name__ == "__main__":
    all_cases = [*scipy_cases(), *numpy_cases(), *table_cases(), nested_case()]
    (HERE / "want.json").write_text("[\n" + ",\n".join(map(json.dumps, all_cases)) + "\n]\n")

"""Write a graph in each format with networkx and igraph, and beside each file what it holds.

Run it in this folder. A .want file has an item a line, spelled as the Go test's transcript does.
Each is made from the graph that the library reads back from its own file, where it has a reader.
"""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import igraph
import networkx as nx

Attributes = Mapping[str, Any]
NODES: dict[str, dict[str, Any]] = {
    "Ann Lee": {"age": 31, "score": 0.5, "city": 'Zürich <&> "old"', "kind": "user"},
    "béa": {"age": 7, "score": -1.25, "city": "東京", "kind": "user"},
    "007": {"age": 50, "score": 2.5, "city": "a\\b", "kind": "item"},
    "lone": {"age": 1, "score": 0.75, "city": "Oslo", "kind": "item"},
}
EDGES: list[tuple[str, str, dict[str, Any]]] = [
    ("Ann Lee", "béa", {"weight": 2.5, "type": "knows", "time": 1700000000}),
    ("007", "Ann Lee", {"weight": 1e-07, "type": "buys", "time": 1700000060}),
    ("béa", "007", {"weight": 3.0, "type": "buys", "time": 1700000120}),
]


def number(value: float) -> str:
    return repr(value).removesuffix(".0")


def items(nodes: Iterable[tuple[str, Attributes]], edges: Iterable[tuple[str, str, Attributes]], directed: bool) -> str:
    lines = []
    for node, attributes in nodes:
        lines.append(node)
        for name, value in attributes.items():
            if name == "kind":
                lines.append(f"{node}/{value}")
            elif name not in ("id", "name", "label"):  # the libraries' own copies of the id
                go_type = {str: "string", int: "int64", float: "float64"}[type(value)]
                lines.append(f"{node}.{name}={go_type}({number(value) if go_type == 'float64' else value})")
    for source, target, attributes in edges:
        line = f"{source}>{target}" if directed else "-".join(sorted([source, target]))
        line += f":{number(attributes['weight'])}"
        line += f"#{attributes['type']}" if "type" in attributes else ""
        line += f"@{int(attributes['time'])}" if "time" in attributes else ""
        lines.append(line)
    return "".join(line + "\n" for line in sorted(lines))


def write_networkx(graph: Any, stem: str) -> None:
    def as_json(convert: Callable[[Any], Any]) -> Callable[[Any, str], object]:
        return lambda g, path: Path(path).write_text(json.dumps(convert(g), sort_keys=True))

    def from_json(convert: Callable[[Any], Any]) -> Callable[[str], Any]:
        return lambda path: convert(json.loads(Path(path).read_text()))

    formats: dict[str, tuple[Callable[[Any, str], object], Callable[[str], Any]]] = {
        "graphml": (nx.write_graphml, nx.read_graphml),
        "gexf": (nx.write_gexf, nx.read_gexf),
        "gml": (nx.write_gml, nx.read_gml),
        "net": (nx.write_pajek, nx.read_pajek),
        "edges.json": (as_json(nx.node_link_data), from_json(nx.node_link_graph)),
        "links.json": (
            as_json(lambda g: nx.node_link_data(g, edges="links")),
            from_json(lambda data: nx.node_link_graph(data, edges="links")),
        ),
        "adjacency.json": (as_json(nx.adjacency_data), from_json(nx.adjacency_graph)),
    }
    for extension, (write, read) in formats.items():
        path, written = f"{stem}.{extension}", graph.copy()
        if extension == "net":  # networkx cannot read its own quotes and backslashes back
            nx.set_node_attributes(written, "Bad Ems", "city")
        write(written, path)
        back = read(path)
        if extension == "gexf":  # networkx writes an edge's type, and does not read it
            types = {data["time"]: data["type"] for _, _, data in graph.edges(data=True)}
            for _, _, data in back.edges(data=True):
                data["type"] = types[data["time"]]
        Path(path + ".want").write_text(items(back.nodes(data=True), back.edges(data=True), back.is_directed()))


def write_igraph(directed: bool, stem: str) -> None:
    graph = igraph.Graph(directed=directed)
    for name, attributes in NODES.items():
        graph.add_vertex(name, **attributes)
    for source, target, attributes in EDGES:
        graph.add_edge(source, target, **attributes)
    for extension, format_name in {"graphml": "graphml", "gml": "gml", "net": "pajek", "dot": "dot"}.items():
        path = f"{stem}.{extension}"
        graph.write(path, format=format_name)
        # igraph reads no DOT, and reads GML's integers as floats.
        back = graph if extension in ("dot", "gml") else igraph.read(path, format=format_name)
        names = back.vs["name"]
        nodes = [(v["name"], v.attributes()) for v in back.vs]
        edges = [(names[e.source], names[e.target], e.attributes()) for e in back.es]
        Path(path + ".want").write_text(items(nodes, edges, back.is_directed()))


def main() -> None:
    warnings.simplefilter("ignore")  # of attributes that a format cannot hold
    for stem, graph in {"directed": nx.MultiDiGraph(), "undirected": nx.Graph()}.items():
        graph.add_nodes_from(NODES.items())
        graph.add_edges_from(EDGES)
        if graph.is_multigraph():
            graph.add_edge("Ann Lee", "béa", weight=4.0, type="calls", time=1700000180)
        write_networkx(graph, f"networkx-{stem}")
        write_igraph(graph.is_directed(), f"igraph-{stem}")


if __name__ == "__main__":
    main()

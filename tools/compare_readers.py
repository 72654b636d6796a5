"""Times reading one graph in each format, in graphq and in a peer, in turns.

The peer is igraph where it reads the format, or else DuckDB or networkx. graphq's time is that of the whole
process `graphq info FILE`, which also builds the graph. A peer's is that of one call. Each figure is a
median, and the number of edges is checked. graphq should match igraph and DuckDB, and be five times as fast
as networkx.
"""

import argparse
import json
import random
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import duckdb
import igraph
import networkx as nx
import pyarrow.feather
from commands import made_once, output_of

GOALS = {"igraph": 1, "DuckDB": 1, "networkx": 5}
EDGES_PER_VERTEX = 10


@dataclass(frozen=True)
class Format:
    ending: str
    write: Callable[[Any, str], object]
    peer: str
    # Gives the number of edges.
    read: Callable[[str], int]
    # The share of the edges to write, for a peer that would take hours on all.
    share: float = 1


@cache
def draw(edges: int) -> Any:
    graph = nx.gnm_random_graph(max(edges // EDGES_PER_VERTEX, 30), edges, seed=1, directed=True)
    chance = random.Random(1)
    nx.set_edge_attributes(graph, {edge: chance.randrange(1, 4000) / 4 for edge in graph.edges}, "weight")
    return graph


def write_node_link(graph: Any, path: str) -> None:
    Path(path).write_text(json.dumps(nx.node_link_data(graph)))


def write_records(graph: Any, path: str, lines: bool) -> None:
    nx.to_pandas_edgelist(graph).to_json(path, orient="records", lines=lines)


def write_arrow(graph: Any, path: str) -> None:
    pyarrow.feather.write_feather(nx.to_pandas_edgelist(graph), path)


def write_dot(graph: Any, path: str) -> None:
    edges = (f"{u} -> {v} [weight={weight}];\n" for u, v, weight in graph.edges(data="weight"))
    Path(path).write_text("digraph {\n" + "".join(edges) + "}\n")


def write_sif(graph: Any, path: str) -> None:
    Path(path).write_text("".join(f"{u}\tpp\t{v}\n" for u, v in graph.edges))


def in_igraph(ending: str, name: str) -> Format:
    def write(graph: Any, path: str) -> None:
        edges = list(graph.edges)
        weights = {"weight": [graph.edges[edge]["weight"] for edge in edges]}
        igraph.Graph(len(graph), edges, directed=True, edge_attrs=weights).write(path, name)

    return Format(ending, write, "igraph", lambda path: igraph.read(path, name).ecount())


def in_networkx(ending: str, write: Callable[[Any, str], object], read: Callable[[str], Any]) -> Format:
    return Format(ending, write, "networkx", lambda path: read(path).number_of_edges())


def duckdb_rows(source: str, arrow_table: object = None) -> int:
    """Loads a table, as counting alone would skip the values. DuckDB finds `arrow_table` by its name."""
    with duckdb.connect() as database:
        return int(database.execute(f"create table edges as from {source}").fetchall()[0][0])


def duckdb_json(path: str) -> int:
    return duckdb_rows(f"read_json('{path}')")


def directed(read: Callable[..., Any]) -> Callable[[str], Any]:
    return partial(read, create_using=nx.DiGraph)


FORMATS = {
    "graphml": in_igraph("graphml", "graphml"),
    "gml": in_igraph("gml", "gml"),
    "pajek": in_igraph("net", "pajek"),
    "gexf": in_networkx("gexf", nx.write_gexf, nx.read_gexf),
    "dot": Format("dot", write_dot, "networkx", lambda path: len(nx.nx_pydot.read_dot(path).edges), 0.01),
    "node-link": in_networkx(
        "json", write_node_link, lambda path: nx.node_link_graph(json.loads(Path(path).read_text()))
    ),
    "adjlist": in_networkx("adjlist", nx.write_adjlist, directed(nx.read_adjlist)),
    "multiline": in_networkx("adjlist", nx.write_multiline_adjlist, directed(nx.read_multiline_adjlist)),
    "edgelist": in_networkx("edgelist", nx.write_edgelist, directed(nx.read_edgelist)),
    "json-lines": Format("jsonl", partial(write_records, lines=True), "DuckDB", duckdb_json),
    "json-array": Format("json", partial(write_records, lines=False), "DuckDB", duckdb_json),
    "sif": Format(
        "sif", write_sif, "DuckDB", lambda path: duckdb_rows(f"read_csv('{path}', header = false)")
    ),
    "arrow": Format(
        "arrow",
        write_arrow,
        "DuckDB",
        lambda path: duckdb_rows("arrow_table", pyarrow.feather.read_table(path)),
    ),
}


def timed(read: Callable[[], int], edges: int) -> float:
    started = time.perf_counter()
    found = read()
    seconds = time.perf_counter() - started
    if found != edges:
        raise SystemExit(f"read {found} edges of {edges}")
    return seconds


def compare(name: str, arguments: argparse.Namespace) -> str:
    chosen = FORMATS[name]
    edges = max(1, round(arguments.edges * chosen.share))
    path = arguments.folder / f"{name}-{edges}.{chosen.ending}"
    made_once(path, lambda partial_path: chosen.write(draw(edges), str(partial_path)))
    readers = [
        lambda: json.loads(output_of([arguments.graphq, "info", path, "--json"]))["edges"],
        lambda: chosen.read(str(path)),
    ]
    trials = [[timed(read, edges) for read in readers] for _ in range(arguments.trials)]
    ours, theirs = (statistics.median(seconds) for seconds in zip(*trials, strict=True))
    ratio = f"{theirs / ours:.1f}" + ("" if theirs / ours >= GOALS[chosen.peer] else ", short of the goal")
    return f"| {name} | {edges:,} | {ours:.3f} s | {chosen.peer} | {theirs:.3f} s | {ratio} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("formats", nargs="*", metavar="FORMAT", help=f"{', '.join(FORMATS)}; all by default")
    parser.add_argument("--graphq", type=Path, default=Path("target/release/graphq"))
    parser.add_argument("--folder", type=Path, default=Path("target/readers"), help="keeps the files")
    parser.add_argument("--edges", type=int, default=1_000_000)
    parser.add_argument("--trials", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.formats) - set(FORMATS):
        parser.error(f"no such format: {', '.join(unknown)}")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print("| Format | Edges | graphq | Peer | Peer's time | Times as fast |\n|---|--:|--:|---|--:|--:|")
    for name in arguments.formats or FORMATS:
        print(compare(name, arguments), flush=True)


if __name__ == "__main__":
    main()

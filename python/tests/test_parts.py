"""Graphs that a cluster's workers read, and tables that they write."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import graphq


@pytest.mark.parametrize("nodes", [None, 2])
def test_from_parts_to_parts(nodes: int | None, tmp_path: Path) -> None:
    (tmp_path / "edges").mkdir()
    for part, names in enumerate(["abc", "cde"]):
        edges = {"to": list(names[1:]), "from": list(names[:-1]), "kind": ["road"] * 2}
        pq.write_table(pa.table(edges), tmp_path / f"edges/{part}.parquet")
    engine = graphq.Engine(nodes=nodes)
    engine.read_graph(tmp_path / "edges", columns=["from", "to"], undirected=True)
    assert ("the workers read" in engine.explain("bfs", source="b")) == (nodes is not None)

    engine.export("bfs", {"Depth": tmp_path / "depths"}, source="b")
    assert len(list((tmp_path / "depths").iterdir())) == (nodes or 1) and engine.tables == []
    rows = pq.read_table(tmp_path / "depths").to_pylist()
    assert {row["vertex"]: row["depth"] for row in rows} == {"a": 1, "b": 0, "c": 1, "d": 2, "e": 3}

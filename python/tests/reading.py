"""What graphq makes of a source, as sorted rows."""

from typing import Any

import graphq


def edges(source: object, **options: Any) -> list[tuple[Any, ...]]:
    rules = "Edge(vertex a, vertex b, double w). ?- Edge(a, b, w)."
    return sorted(graphq.run(rules, graphq.Graph(source, **options)))


def rows(declaration: str, source: object, **options: Any) -> list[tuple[Any, ...]]:
    engine = graphq.Engine()
    engine.run(f"T({declaration}) multiset.")
    engine.load("T", source, **options)
    return sorted(engine.table("T"))

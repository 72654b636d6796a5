"""Draws how two characters of Les Misérables are connected: every shortest chain of acquaintances.

The data is Donald Knuth's: see datasets/README.md.

Usage: connections.py PICTURE.svg [FROM TO]
"""

import sys
from collections import defaultdict
from html import escape
from pathlib import Path

import graphq

NOVEL = Path(__file__).parents[2] / "datasets/les-miserables.csv"

RULES = """
Edge(vertex a, vertex b, int meetings).
Hops(vertex person, int hops).
OnWay(vertex person).
Link(int hops, vertex nearer, vertex farther, int meetings).

Hops(p, $min(h)) :- p = $source, h = 0;
                 :- Hops(q, before), Edge(q, p, _), h = before + 1.

// Walk back from the target, along each tie that leads one hop nearer to the source.
OnWay(p) :- p = $target;
         :- Link(_, p, _, _).
Link(h, p, q, n) :- OnWay(q), Edge(p, q, n), Hops(p, h), Hops(q, h + 1).
"""

COLUMN, ROW, HALF_BOX = 190, 52, 62

Link = tuple[int, str, str, int]


def picture(links: list[Link]) -> str:
    """A column for each hop, and a line for each tie that is thicker the more often the two meet."""
    columns: dict[int, set[str]] = defaultdict(set)
    for hops, nearer, farther, _ in links:
        columns[hops].add(nearer)
        columns[hops + 1].add(farther)
    width, height = COLUMN * len(columns), ROW * (max(map(len, columns.values())) + 1)
    places = {
        person: (COLUMN * (hops + 0.5), height / 2 + ROW * (row - (len(people) - 1) / 2))
        for hops, people in columns.items()
        for row, person in enumerate(sorted(people))
    }
    shapes = ['<rect width="100%" height="100%" fill="white"/>']
    for _, nearer, farther, meetings in links:
        (x1, y1), (x2, y2) = places[nearer], places[farther]
        middle = (x1 + x2) / 2
        curve = f"M {x1 + HALF_BOX} {y1} C {middle} {y1} {middle} {y2} {x2 - HALF_BOX} {y2}"
        shapes.append(f'<path d="{curve}" fill="none" stroke="#8da2bd" stroke-width="{meetings**0.5:.1f}"/>')
    for person, (x, y) in places.items():
        fill = "#ffd98a" if person in columns[0] | columns[max(columns)] else "#e6eef8"
        box = f'x="{x - HALF_BOX}" y="{y - 15}" width="{2 * HALF_BOX}" height="30" rx="15"'
        shapes.append(f'<rect {box} fill="{fill}"/><text x="{x}" y="{y + 5}">{escape(person)}</text>')
    style = 'font-family="sans-serif" font-size="13" text-anchor="middle"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" {style}>'
    return "\n".join([start, *shapes, "</svg>\n"])


def main(output: str, source: str = "Napoleon", target: str = "Mabeuf") -> None:
    graph = graphq.Graph(NOVEL, undirected=True)
    links: list[Link] = list(graphq.run(RULES, graph, source=source, target=target).sorted())
    if not links:
        sys.exit(f"no chain leads from {source} to {target}")
    Path(output).write_text(picture(links), encoding="utf-8")
    print(f"{source} is {links[-1][0] + 1} hops from {target}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])

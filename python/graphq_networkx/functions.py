"""The functions of the back end: the module of each, and the work that networkx does for it."""

from enum import Enum, auto
from typing import NamedTuple


class Work(Enum):
    LOCAL = auto()
    """It reads a small part of the graph, or only makes Python objects, which we do no sooner."""
    SEARCH = auto()
    """A search, which may end at once or take a pass over the edges."""
    PASS = auto()
    """At most a pass over the edges, which is about what a conversion takes."""
    PASSES = auto()
    """Many passes over the edges."""
    SEARCHES = auto()
    """A search from each node."""


class Function(NamedTuple):
    module: str
    work: Work


_BY_MODULE = {
    "unweighted": {
        Work.LOCAL: "bidirectional_shortest_path has_path descendants_at_distance",
        Work.SEARCH: """single_source_shortest_path single_source_shortest_path_length bfs_layers
            single_target_shortest_path single_target_shortest_path_length ancestors descendants""",
        Work.SEARCHES: "all_pairs_shortest_path all_pairs_shortest_path_length",
    },
    "dijkstra": {
        Work.LOCAL: "dijkstra_path dijkstra_path_length",
        Work.SEARCH: """single_source_dijkstra single_source_dijkstra_path single_source_dijkstra_path_length
            multi_source_dijkstra multi_source_dijkstra_path multi_source_dijkstra_path_length""",
        Work.SEARCHES: "all_pairs_dijkstra all_pairs_dijkstra_path all_pairs_dijkstra_path_length",
    },
    "bellman_ford": {
        Work.SEARCH: """bellman_ford_path bellman_ford_path_length single_source_bellman_ford
            single_source_bellman_ford_path single_source_bellman_ford_path_length""",
        Work.PASSES: "negative_edge_cycle",
        Work.SEARCHES: "all_pairs_bellman_ford_path all_pairs_bellman_ford_path_length",
    },
    # networkx answers these by calling the functions above, and so they are chosen for one by one.
    "shortest_paths": {Work.LOCAL: "shortest_path shortest_path_length"},
    "distance": {
        Work.SEARCHES: """eccentricity diameter radius center periphery barycenter closeness_centrality
            harmonic_centrality average_shortest_path_length wiener_index global_efficiency""",
    },
    "betweenness": {Work.SEARCHES: "betweenness_centrality edge_betweenness_centrality"},
    "spectral": {Work.PASSES: "pagerank hits eigenvector_centrality katz_centrality"},
    "degree": {
        Work.LOCAL: "is_isolate",
        Work.PASS: "degree_centrality in_degree_centrality out_degree_centrality isolates number_of_isolates",
    },
    "mixing": {
        Work.PASS: "average_neighbor_degree",
        Work.PASSES: "degree_assortativity_coefficient s_metric reciprocity overall_reciprocity",
    },
    "clustering": {
        Work.PASSES: "triangles transitivity clustering average_clustering square_clustering",
    },
    "cores": {Work.PASSES: "core_number onion_layers k_core k_shell k_crust k_corona k_truss"},
    "components": {
        Work.SEARCH: "node_connected_component",
        Work.PASS: """connected_components number_connected_components is_connected
            weakly_connected_components number_weakly_connected_components is_weakly_connected
            strongly_connected_components number_strongly_connected_components is_strongly_connected
            is_bipartite""",
        Work.PASSES: "attracting_components number_attracting_components is_attracting_component",
    },
    "blocks": {
        Work.PASS: "biconnected_components is_biconnected articulation_points",
        Work.PASSES: "bridges has_bridges",
    },
    "acyclic": {
        Work.PASS: "is_directed_acyclic_graph has_cycle lowest_common_ancestor dag_longest_path_length",
    },
    "trees": {
        Work.PASS: "is_tree is_forest is_arborescence is_branching",
        Work.PASSES: """minimum_spanning_edges maximum_spanning_edges minimum_spanning_tree
            maximum_spanning_tree""",
    },
    "communities": {Work.PASS: "modularity", Work.PASSES: "louvain_communities leiden_communities"},
    "operators": {Work.LOCAL: "complement reverse ego_graph"},
    "matrices": {Work.PASSES: "adjacency_matrix to_scipy_sparse_array tournament_matrix"},
}

FUNCTIONS = {
    name: Function(module, work)
    for module, by_work in _BY_MODULE.items()
    for work, names in by_work.items()
    for name in names.split()
}

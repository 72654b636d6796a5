"""networkx's own tests that do not pass through the back end, by the end of their ids, and why."""

_SAME_MOVES = "it expects the list of communities that networkx's random moves give for one seed"
_SAME_TIES = "of tied shortest paths it expects networkx's; ours list a minimum basis differently"

EXPECTED_FAILURES = {
    "TestMinimumCycleBasis::test_unweighted_diamond": _SAME_TIES,
    "TestMinimumCycleBasis::test_weighted_diamond": _SAME_TIES,
    "TestMinimumCycleBasis::test_petersen_graph": _SAME_TIES,
    "TestMinimumCycleBasis::test_gh6787_and_edge_attribute_names": _SAME_TIES,
    "test_louvain.py::test_karate_club_partition": _SAME_MOVES,
    "test_louvain.py::test_none_weight_param": _SAME_MOVES,
    "test_louvain.py::test_undirected_selfloops": _SAME_MOVES,
    "test_louvain.py::test_multigraph": "it expects random moves to end alike on two different graphs",
    "test_louvain.py::test_threshold": "it compares our random run with networkx's, for another `threshold`",
}

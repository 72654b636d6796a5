"""How networkx finds the back end, which calls it gets, and what it keeps between them."""

import copy
import inspect
import logging
import multiprocessing
import pickle
import re
from decimal import Decimal
from fractions import Fraction
from math import inf, nan

import networkx as nx
import pytest
from conftest import ROOT, python

from graphq_networkx import interface
from graphq_networkx.functions import FUNCTIONS

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs")


@pytest.fixture
def reached(caplog):
    """Gives graphq priority. Tells whether a call was sent to it."""

    def was_sent(function, *args, **kwargs):
        caplog.clear()
        function(*args, **kwargs)
        return any(message.startswith("Using backend 'graphq'") for message in caplog.messages)

    caplog.set_level(logging.DEBUG, "networkx")
    with nx.config.backend_priority(algos=["graphq"]):
        yield was_sent


def weighted(weight):
    return nx.Graph([(0, 1, {"weight": weight}), (1, 2, {"weight": 1})])


def test_importing_networkx_and_calls_that_stay_there_load_no_engine(monkeypatch):
    monkeypatch.setenv("NETWORKX_BACKEND_PRIORITY", "graphq")
    script = """if True:
        import sys, networkx as nx
        def loaded(): print(sorted({"graphq", "numpy"} & sys.modules.keys()))
        loaded()
        print("graphq" in nx.pagerank.backends, "graphq" in nx.dfs_edges.backends)
        novel = nx.les_miserables_graph()
        nx.has_path(novel, "Myriel", "Javert"), nx.is_connected(novel)
        loaded()
        print(round(nx.betweenness_centrality(novel)["Valjean"], 4))
        loaded()
    """
    finished = python("-c", script)
    assert finished.stdout.splitlines() == ["[]", "True False", "[]", "0.57", "['graphq', 'numpy']"]
    assert not finished.stderr


def test_without_numpy_calls_stay_in_networkx(monkeypatch):
    monkeypatch.setenv("NETWORKX_BACKEND_PRIORITY", "graphq")
    hide = "import sys; sys.modules['numpy'] = None"
    script = f"{hide}; import networkx as nx; print(nx.diameter(nx.path_graph(99)))"
    assert python("-c", script).stdout == "98\n"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_parameters_are_networkxs(name):
    def listed(function):
        return [(it.name, it.default) for it in inspect.signature(function).parameters.values()]

    assert listed(interface._function(name)) == listed(
        nx.utils.backends._registered_algorithms[name].orig_func
    )


def test_the_manual_lists_the_functions():
    page = (ROOT / "docs/networkx.md").read_text(encoding="utf-8")
    section = page.partition("\n## Functions\n")[2].partition("\n## ")[0]
    rows = [line.split("|")[2] for line in section.splitlines() if line.startswith("| ")]
    assert sorted(re.findall(r"`(\w+)`", " ".join(rows))) == sorted(FUNCTIONS)
    assert f"{len(FUNCTIONS)} functions" in page


@pytest.mark.parametrize(
    "weight", [Fraction(1, 3), Decimal("0.1"), True, None, "2", nan, inf, 2**53, 10**400, -1]
)
def test_a_weight_that_doubles_would_change_is_declined(weight):
    with pytest.raises(NotImplementedError):
        nx.single_source_dijkstra_path_length(weighted(weight), 0, backend="graphq")
    assert nx.is_connected(weighted(weight), backend="graphq")


def test_integer_lengths_are_exact():
    lengths = nx.single_source_dijkstra_path_length(weighted(2**51 + 1), 0, backend="graphq")
    assert lengths == {0: 0, 1: 2**51 + 1, 2: 2**51 + 2}


def test_a_declined_call_is_answered_by_networkx(reached):
    graph = nx.cycle_graph(101)
    nx.set_edge_attributes(graph, Fraction(1, 3), "weight")
    assert nx.diameter(graph, weight="weight") == Fraction(50, 3)
    assert nx.diameter(graph, weight=lambda *_: 2) == 100


def test_a_subclass_with_edges_of_its_own_is_declined():
    class Labelled(nx.Graph):
        label = "x"

    class Hidden(nx.Graph):
        def neighbors(self, node):
            return iter(())

    assert type(nx.k_core(nx.cycle_graph(4, Labelled), backend="graphq")) is Labelled
    with pytest.raises(NotImplementedError):
        nx.descendants(nx.cycle_graph(4, Hidden), 0, backend="graphq")


def test_a_graph_is_converted_once_until_it_changes():
    def kept():
        return {id(it.pattern) for it in graph.__networkx_cache__["backends"]["graphq"].values()}

    graph = weighted(5)
    assert nx.is_connected(graph, backend="graphq")
    before = kept()
    assert nx.dijkstra_path_length(graph, 0, 2, backend="graphq") == 6
    assert nx.closeness_centrality(graph, 0, "other", backend="graphq") == 2 / 3
    assert kept() == before
    graph.add_edge(0, 2, weight=2)
    assert nx.dijkstra_path_length(graph, 0, 2, backend="graphq") == 2


def test_a_view_follows_the_graph_under_it():
    graph = nx.path_graph(4)
    view = graph.subgraph([0, 1, 3])
    assert not nx.is_connected(view, backend="graphq")
    graph.add_edge(1, 3)
    assert nx.is_connected(view, backend="graphq")


def test_a_view_of_some_parallel_edges_has_only_those():
    graph = nx.MultiGraph([(0, 1), (0, 1), (1, 2), (0, 2)])
    view = graph.edge_subgraph([(0, 1, 1), (1, 2, 0)])
    assert nx.degree_centrality(view, backend="graphq") == {0: 0.5, 1: 1.0, 2: 0.5}


def test_a_result_shares_nothing_with_the_conversion():
    graph = weighted(5)
    nx.to_scipy_sparse_array(graph, format="coo", backend="graphq").data[:] = 0
    nx.k_core(graph, backend="graphq")[0][1]["weight"] = 0
    nx.degree_centrality(graph, backend="graphq").clear()
    assert nx.adjacency_matrix(graph, backend="graphq").sum() == 12 and graph[0][1] == {"weight": 5}


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda graph: pickle.loads(pickle.dumps(graph))])
def test_a_converted_graph_can_still_be_copied(duplicate):
    graph = weighted(5)
    ranks = nx.pagerank(graph, backend="graphq")
    twin = duplicate(graph)
    assert nx.is_connected(twin, backend="graphq") and nx.pagerank(twin, backend="graphq") == ranks


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_converted_graph_works_after_a_fork():
    graph, context = nx.cycle_graph(5000), multiprocessing.get_context("fork")
    count = context.Value("i", nx.number_connected_components(graph, backend="graphq"))

    def add():
        count.value += nx.number_connected_components(graph, backend="graphq")

    child = context.Process(target=add, daemon=True)
    child.start()
    child.join(60)
    assert count.value == 2


def test_with_priority_only_calls_that_gain_are_sent(reached):
    graph = nx.gnm_random_graph(1000, 4000, seed=1)
    graph.add_edge("apart", "too")
    assert not reached(nx.triangles, nx.karate_club_graph())
    assert not reached(nx.triangles, graph, 0)
    assert not reached(nx.is_connected, graph)
    assert reached(nx.triangles, graph)
    # It has been converted now.
    assert reached(nx.is_connected, graph)
    assert reached(nx.shortest_path_length, graph, 0)
    assert not reached(nx.shortest_path_length, graph, "apart")
    assert not reached(nx.single_source_shortest_path_length, graph, 0, cutoff=1)
    assert not reached(nx.has_path, graph, 0, 1)
    assert not reached(nx.is_connected, graph.subgraph(range(999)))


def test_with_priority_repeated_quick_calls_convert_the_graph(reached):
    graph = nx.gnm_random_graph(1000, 4000, seed=1)
    sent = [reached(nx.single_source_dijkstra_path_length, graph, source) for source in range(6)]
    assert not sent[0] and sent[-1]


def test_all_pairs_gives_the_results_before_a_negative_cycle():
    graph = nx.empty_graph(5, nx.DiGraph)
    graph.add_weighted_edges_from([(5, 6, 1), (6, 5, -2)])
    lengths = nx.all_pairs_bellman_ford_path_length(graph, backend="graphq")
    assert [next(lengths) for _ in range(5)] == [(node, {node: 0}) for node in range(5)]
    with pytest.raises(nx.NetworkXUnbounded):
        next(lengths)

//! Files, tables and the graph as lists, and lists as tables.

use graphq::collections::{Checkpoint, List, adjacency, edges, neighbors, out_edges, record, vertices};
use graphq::{Engine, ErrorKind, Graph, ReadOptions};

use crate::collections::support::{engine, explain_on, failure};

record! {
    #[derive(Debug, PartialEq)]
    struct Payment { who: String, amount: f64 }
}

fn on_graph(text: &str) -> Engine {
    let (folder, mut engine) = (tempfile::tempdir().unwrap(), engine());
    std::fs::write(folder.path().join("graph.txt"), text).unwrap();
    engine.bind_graph(Graph::open(folder.path().join("graph.txt")).unwrap());
    engine
}

#[test]
fn a_file_is_read_in_order_and_by_its_header() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("payments.csv");
    std::fs::write(&path, "amount,who\n5,bo\n7.5,ann\n5,bo\n").unwrap();
    let (payments, lines) = (List::<Payment>::file(&path, ReadOptions::default()), List::lines(&path));
    let found =
        engine().collect((payments.map(|payment| payment.amount), payments.at(1), lines.head())).unwrap();
    assert_eq!(
        found,
        (vec![5.0, 7.5, 5.0], Payment { who: "ann".into(), amount: 7.5 }, "amount,who".to_owned())
    );
}

#[test]
fn an_option_is_an_optional_column() {
    let (mut engine, fees) = (engine(), vec![(Some(4_i64), 1.5), (None, 2.5), (Some(7), 0.5)]);
    engine.store("Fee", fees.clone()).unwrap();
    assert_eq!(engine.run("?- Fee(null, x).").unwrap().answers[0].len(), 1);
    let list = engine.table("Fee").unwrap().list::<(Option<i64>, f64)>().unwrap();
    assert_eq!(engine.collect(&list).unwrap(), fees);
    assert_eq!(engine.collect(list.filter(|(fee, _)| fee.is_none()).len()).unwrap(), 1);
    engine.store("Flagged", vec![(true, 4_i64), (false, 0)]).unwrap();
    assert_eq!(
        engine.collect(engine.table("Flagged").unwrap().list::<Option<i64>>().unwrap()).unwrap(),
        [Some(4), None]
    );
}

#[test]
fn lists_and_rules_feed_each_other() {
    let mut engine = engine();
    let paid = |who: &str, amount| Payment { who: who.into(), amount };
    engine.store("Paid", vec![paid("bo", 5.0), paid("ann", 1.0), paid("bo", 5.0)]).unwrap();
    assert_eq!(engine.table("Paid").unwrap().columns(), ["who", "amount"]);
    engine.run("Times(String who, int times). Times(who, $sum(1)) :- Paid(who, _).").unwrap();
    let times = engine.table("Times").unwrap();
    let expected = [("ann".to_owned(), 1), ("bo".to_owned(), 2)];
    assert_eq!(engine.collect(times.list::<(String, i64)>().unwrap().sorted()).unwrap(), expected);
    assert!(times.list::<(i64, i64)>().is_err_and(|error| error.kind() == ErrorKind::Data));
}

#[test]
fn the_graph_is_a_nested_list_in_order_of_its_ids() {
    let engine = on_graph("9 2 0.5\n9 1 4\n9 1 3\n2 9 1\n");
    let expected = vec![(1, vec![]), (2, vec![(9, 1.0)]), (9, vec![(1, 3.0), (1, 4.0), (2, 0.5)])];
    assert_eq!(engine.collect(adjacency::<i64>()).unwrap(), expected);
    assert_eq!(engine.collect((neighbors::<i64>(9), edges::<i64>().len())).unwrap(), (vec![1, 2], 4));
    assert!(engine.collect(vertices::<String>()).unwrap_err().message().contains("`i64`, not `String`"));
    assert!(failure(vertices::<i64>()).message().contains("none is bound"));
}

#[test]
fn a_sum_over_each_vertex_s_neighbors_reaches_spmv() {
    let engine = on_graph("1 2 0.5\n1 3 4\n3 1 1\n3 2 1\n");
    let strengths = adjacency::<i64>().map(|(_, edges)| edges.values().sum());
    let degree = |vertex| neighbors::<i64>(vertex).len();
    let two_steps = vertices::<i64>()
        .map(|vertex| out_edges(vertex).map(|(to, weight)| weight * degree(to).cast::<f64>()).sum());
    for (query, expected) in [(strengths, [4.5, 0.0, 2.0]), (two_steps, [8.0, 0.0, 2.0])] {
        let (plan, (sums, stats)) =
            (explain_on(&engine, &query), engine.prepare(&query).unwrap().run().unwrap());
        assert_eq!(sums, expected);
        assert!(plan.text.contains("spmv sum of") && !plan.text.contains("group join"), "{}", plan.text);
        assert!(stats.operators.iter().any(|operator| operator.name.starts_with("spmv")), "{stats:?}");
    }
}

#[test]
fn a_list_of_edges_has_each_repeat() {
    let engine = on_graph("1 2 0.5\n1 3 2\n1 2 0.5\n2 3 1\n2 4 1\n");
    let weights = out_edges::<i64>(1).values();
    assert_eq!(engine.collect((weights.sum(), weights.len(), weights.max())).unwrap(), (3.0, 3, Some(2.0)));
    assert_eq!(engine.collect(weights.sorted().take(2)).unwrap(), [0.5, 0.5]);
    assert_eq!(engine.collect(out_edges::<i64>(1).flat_map(|(to, _)| neighbors(to))).unwrap(), [3, 4, 3, 4]);
    assert_eq!(engine.collect(neighbors::<i64>(1)).unwrap(), [2, 3]);
}

#[test]
fn a_checkpoint_keeps_repeats_and_notices_one_more() {
    let folder = tempfile::tempdir().unwrap();
    let weights = edges::<i64>().map(|(_, _, weight)| weight).checkpoint(Checkpoint::new(folder.path()));
    for payments in [3, 3, 4, 1] {
        let total = on_graph(&"1 2 5\n".repeat(payments)).collect(weights.sum()).unwrap();
        assert_eq!(total, 5.0 * payments as f64);
    }
}

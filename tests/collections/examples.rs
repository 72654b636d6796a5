//! The programs in `examples/`, against loops.

#[path = "../../examples/nested_revenue.rs"]
mod nested_revenue;
#[path = "../../examples/top_neighbors.rs"]
mod top_neighbors;
#[path = "../../examples/word_count.rs"]
mod word_count;

use std::collections::BTreeMap;

use graphq::collections::{List, edges};

use crate::collections::support::{engine, explain};

#[test]
fn the_expected_revenue_is_a_nest_join_over_a_group_join() {
    let shop = nested_revenue::Shop::made_up(12_000);
    let query = nested_revenue::expected_revenue(&shop, "nation 7");
    let plan = explain(&query);
    plan.assert_joins_by("nest join");
    plan.assert_joins_by("group join");

    let revenue = |order| {
        shop.items
            .iter()
            .filter(|item| item.order == order)
            .map(|item| item.price * (1.0 - item.discount))
            .sum()
    };
    let expected = shop.customers.iter().filter(|customer| customer.nation == 7).map(|customer| {
        let pending =
            shop.orders.iter().filter(|order| order.customer == customer.key && order.status == "P");
        (customer.name.clone(), pending.map(|order| (order.date, revenue(order.key))).collect())
    });
    let expected: Vec<(String, Vec<(i32, f64)>)> = expected.collect();
    assert!(expected.iter().any(|row| row.1.is_empty()) && expected.iter().any(|row| !row.1.is_empty()));
    assert_eq!(engine().collect(query).unwrap(), expected);
    nested_revenue::main().unwrap();
}

#[test]
fn words_are_counted() {
    let lines = List::from(vec!["To be, or not".to_owned(), String::new(), "to BE".to_owned()]);
    let counts = engine().collect(word_count::commonest(&lines, 3)).unwrap();
    assert_eq!(counts, [("be".to_owned(), 2), ("to".to_owned(), 2), ("not".to_owned(), 1)]);
    word_count::main().unwrap();
}

#[test]
fn each_vertex_has_its_heaviest_neighbors() {
    let engine = top_neighbors::on_sample_graph().unwrap();
    let mut rows: BTreeMap<String, Vec<(String, f64)>> = BTreeMap::new();
    for (source, target, weight) in engine.collect(edges::<String>()).unwrap() {
        rows.entry(source).or_default().push((target, weight));
    }
    let top = |(vertex, row): (&String, &Vec<(String, f64)>)| {
        let mut row = row.clone();
        row.sort_by(|a, b| b.1.total_cmp(&a.1));
        (
            vertex.clone(),
            row.into_iter()
                .take(3)
                .map(|(to, weight)| (to.clone(), weight, rows[&to].len() as i64))
                .collect(),
        )
    };
    assert_eq!(engine.collect(top_neighbors::heaviest(3)).unwrap(), rows.iter().map(top).collect::<Vec<_>>());
    top_neighbors::main().unwrap();
}

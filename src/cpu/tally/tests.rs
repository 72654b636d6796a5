use std::collections::BTreeMap;

use super::{HUB, Tallied};
use crate::cpu::fixtures::{NUMBERS, RowsByVertex, World, cpu, rows};
use crate::kernel::Vertices;
use crate::plan::Tally;
use crate::storage::{Column, Graph, Type, Value};

fn check(graphs: &[Graph], labels: &Vertices) {
    let mut expected = BTreeMap::<(u32, Value), i64>::new();
    for (source, label) in rows(labels) {
        for &target in graphs.iter().flat_map(|graph| graph.outgoing.csr.get().unwrap().row(source as usize))
        {
            *expected.entry((target, label[0].clone())).or_default() += 1;
        }
    }
    let tally = |winner_only| cpu().tally(graphs, labels, &Tally { winner_only }).unwrap().value;
    let (Tallied::Counts(counts), Tallied::Winners(winners)) = (tally(false), tally(true)) else {
        panic!("wrong shape")
    };

    let [Column::Dictionary(targets), label, Column::Long(count)] = &counts.columns[..] else {
        panic!("wrong columns")
    };
    let targets = targets.codes.listed();
    let counted: BTreeMap<_, _> =
        (0..counts.rows).map(|row| ((targets[row], label.value(row)), count[row])).collect();
    assert!(counts.rows == expected.len() && counted == expected);

    let mut best = RowsByVertex::new();
    for ((target, label), count) in expected {
        if best.get(&target).is_none_or(|row| row[0] < count.into()) {
            best.insert(target, vec![count.into(), label]);
        }
    }
    assert!(rows(&winners) == best);
}

#[test]
fn votes_of_every_type_agree_with_a_plain_loop() {
    for id_type in [Type::Long, Type::String] {
        let mut world = World::new(200, &id_type);
        let graph = world.graph(1800, 200);
        for density in [1.0, 0.4, 0.0] {
            let mut tables = Vec::from(NUMBERS.map(|ty| world.numbers(&ty, density)));
            tables.extend([2, 200].map(|distinct| world.labels(distinct, density)));
            for labels in &tables {
                check(std::slice::from_ref(&graph), labels);
                check(&[graph.clone(), graph.transposed()], labels);
                check(&[graph.clone(), graph.clone()], labels);
            }
        }
    }
}

#[test]
fn a_hub_is_counted_in_pieces() {
    let mut world = World::new(1000, &Type::Long);
    check(&[world.graph(HUB + 9000, HUB + 5000)], &world.labels(50, 1.0));
}

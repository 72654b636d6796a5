//! Orders the relations of a block by dependency, and finds those that are recursive.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::cpu::StrongComponents;
use crate::error::Result;
use crate::limits::Limits;
use crate::monitor::Monitor;
use crate::rules::check::{Relation, Rule};
use crate::storage::{Csr, Segments};

/// The rules that write one relation.
pub(super) type Definition<'a> = Vec<&'a Rule>;

/// Groups of relations that depend on each other, each group after all those that it reads.
pub(super) fn stratify(rules: &[Rule]) -> Result<Vec<Vec<Definition<'_>>>> {
    let (mut definitions, mut passes) = (IndexMap::<_, Definition>::new(), HashMap::<_, Vec<_>>::new());
    for rule in rules {
        definitions.entry(rule.head.key()).or_default().push(rule);
    }
    for (position, (table, _)) in definitions.keys().enumerate() {
        passes.entry(*table).or_default().push(position);
    }
    let reads = |position: usize| {
        definitions[position].iter().flat_map(|rule| rule.body.relations()).map(|(_, read)| read)
    };
    let surely =
        |position| reads(position).filter_map(|read| definitions.get_index_of(&read.key())).collect();
    // Pass `$last` may turn out to be pass 0. Such a possible dependency orders strata, but never merges
    // them.
    let perhaps = |position| {
        let same_table = |read: &Relation| passes.get(&read.table).into_iter().flatten().copied();
        let written = |read| {
            same_table(read)
                .filter(|&other| may_be_same(read, &definitions[other][0].head))
                .collect::<Vec<_>>()
        };
        reads(position).flat_map(written).collect()
    };
    let mut strata = Vec::new();
    for group in components(&Vec::from_iter(0..definitions.len()), perhaps)? {
        for stratum in components(&group, surely)? {
            strata.push(stratum.into_iter().map(|position| definitions[position].clone()).collect());
        }
    }
    Ok(strata)
}

fn may_be_same(a: &Relation, b: &Relation) -> bool {
    a.key() == b.key() || a.pass.as_ref().zip(b.pass.as_ref()).is_some_and(|(a, b)| a.key.base != b.key.base)
}

/// The strongly connected components among ascending `nodes`, each after those that it points to.
fn components(nodes: &[usize], successors: impl Fn(usize) -> Vec<usize>) -> Result<Vec<Vec<usize>>> {
    let local = |next: &usize| nodes.binary_search(next).ok().map(|at| at as u32);
    let edges =
        Vec::from_iter(nodes.iter().map(|&node| Vec::from_iter(successors(node).iter().filter_map(local))));
    let graph =
        Csr { rows: Segments::from_lengths(edges.iter().map(Vec::len)), neighbors: edges.concat().into() };
    let found = StrongComponents::new(nodes.len(), &[&graph], &Limits::new(Monitor::default(), None))?;
    let mut components = vec![Vec::new(); found.heights.len()];
    for (&node, &component) in nodes.iter().zip(&found.of_vertex) {
        components[component as usize].push(node);
    }
    Ok(components)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_component_follows_those_it_points_to() {
        let edges = [vec![3], vec![2], vec![1, 4], vec![1], vec![4]];
        assert_eq!(
            components(&[0, 1, 2, 3, 4], |node| edges[node].clone()).unwrap(),
            [&[4][..], &[1, 2], &[3], &[0]]
        );
    }
}

//! Orders the relations of a block by dependency, and finds those that are recursive.

use std::collections::HashMap;

use crate::rules::check::{Relation, Rule};

/// The rules that write one relation.
pub(super) type Definition<'a> = Vec<&'a Rule>;

/// Groups of relations that depend on each other, each group after all those that it reads.
pub(super) fn stratify(rules: &[Rule]) -> Vec<Vec<Definition<'_>>> {
    let (mut index, mut passes, mut definitions) =
        (HashMap::new(), HashMap::<_, Vec<_>>::new(), Vec::<Definition>::new());
    for rule in rules {
        let position = *index.entry(rule.head.key()).or_insert(definitions.len());
        if position == definitions.len() {
            definitions.push(Vec::new());
            passes.entry(rule.head.table).or_default().push(position);
        }
        definitions[position].push(rule);
    }
    let reads = |position: usize| {
        definitions[position].iter().flat_map(|rule| rule.body.relations()).map(|(_, read)| read)
    };
    let surely = |position| reads(position).filter_map(|read| index.get(&read.key()).copied()).collect();
    // `$last` may turn out to be pass 0. That orders the two if it can, but is never a recursion.
    let perhaps = |position| {
        let same_table = |read: &Relation| passes.get(&read.table).into_iter().flatten().copied();
        let written = |read| {
            same_table(read)
                .filter(|&other| may_be_same(read, &definitions[other][0].head))
                .collect::<Vec<_>>()
        };
        reads(position).flat_map(written).collect()
    };
    let all: Vec<usize> = (0..definitions.len()).collect();
    let strata = components(&all, perhaps).into_iter().flat_map(|group| components(&group, surely));
    strata
        .map(|stratum| stratum.into_iter().map(|position| definitions[position].clone()).collect())
        .collect()
}

fn may_be_same(a: &Relation, b: &Relation) -> bool {
    a.key() == b.key() || a.pass.as_ref().zip(b.pass.as_ref()).is_some_and(|(a, b)| a.key.base != b.key.base)
}

/// The strongly connected components among ascending `nodes`, each after those that it points to.
/// This is Kosaraju's method, with explicit stacks so that a long chain of tables is safe.
fn components(nodes: &[usize], successors: impl Fn(usize) -> Vec<usize>) -> Vec<Vec<usize>> {
    let local =
        |&node: &usize| successors(node).iter().filter_map(|next| nodes.binary_search(next).ok()).collect();
    let forward: Vec<Vec<usize>> = nodes.iter().map(local).collect();
    let mut backward = vec![Vec::new(); nodes.len()];
    for (node, targets) in forward.iter().enumerate() {
        targets.iter().for_each(|&target| backward[target].push(node));
    }
    let mut seen = vec![false; nodes.len()];
    let finished: Vec<usize> =
        (0..nodes.len()).rev().flat_map(|root| post_order(root, &backward, &mut seen)).collect();
    seen.fill(false);
    let component = |root| {
        let mut members: Vec<usize> =
            post_order(root, &forward, &mut seen).into_iter().map(|at| nodes[at]).collect();
        members.sort_unstable();
        members
    };
    finished.into_iter().rev().map(component).filter(|members| !members.is_empty()).collect()
}

fn post_order(root: usize, edges: &[Vec<usize>], seen: &mut [bool]) -> Vec<usize> {
    let (mut order, mut stack) = (Vec::new(), vec![(root, false)]);
    while let Some((node, is_finished)) = stack.pop() {
        if is_finished {
            order.push(node);
        } else if !std::mem::replace(&mut seen[node], true) {
            stack.push((node, true));
            stack.extend(edges[node].iter().map(|&next| (next, false)));
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_component_follows_those_it_points_to() {
        let edges = [vec![3], vec![2], vec![1, 4], vec![1], vec![4]];
        assert_eq!(components(&[0, 1, 2, 3, 4], |node| edges[node].clone()), [&[4][..], &[1, 2], &[3], &[0]]);
    }
}

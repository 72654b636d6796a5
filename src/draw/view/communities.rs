//! A disc for each community, and lines for the edges between them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;

use super::{Encodings, adjacency::Adjacency, counts, size_of};
use crate::draw::scene::{Datum, Link, Scale, Scene, Variable, Vertex};
use crate::draw::text::{counted, rounded, thousands};
use crate::draw::values::{Values, number};

const FEW_COMMUNITIES: usize = 20;
const MOST_COMMUNITIES: usize = 150;

/// A community this many times smaller than the largest is a speck. Real graphs have thousands, which would fill the page.
const SPECK: usize = 50;

/// Nearly every two large communities share some edge, so each keeps only this many of its heaviest links.
const LINKS_EACH: usize = 4;

pub fn scene(graph: &Adjacency, partition: &Values, most: usize, encodings: &Encodings) -> Scene {
    let mut by_name: HashMap<_, Vec<u32>> = HashMap::new();
    graph
        .ids
        .ascending()
        .iter()
        .for_each(|&vertex| by_name.entry(partition.get(vertex)).or_default().push(vertex));
    let mut groups = Vec::from_iter(by_name.into_values());
    groups.sort_by_key(|members| (Reverse(members.len()), graph.rank(members[0])));

    let communities = counted(groups.len() as u64, "community", "communities");
    let mut caption = vec![format!("A graph of {}, drawn as its {communities}.", size_of(graph))];
    let notable = groups.partition_point(|members| members.len() * SPECK >= groups[0].len());
    let most = most.min(notable.clamp(FEW_COMMUNITIES, MOST_COMMUNITIES));
    if groups.len() > most {
        groups.truncate(most);
        let held = counted(groups.iter().map(|members| members.len() as u64).sum(), "vertex", "vertices");
        caption.push(format!("Only the largest {} are shown, with {held}.", thousands(most)));
    }
    caption.push("Each is named after its best-connected vertex.".into());
    let (links, is_complete) = links(graph, &groups);
    if !is_complete {
        caption.push("Only the heaviest ties of each are shown.".into());
    }

    let leader =
        |members: &Vec<u32>| members.iter().copied().min_by_key(|&vertex| Reverse(graph.ends(vertex)));
    let vertex =
        |leader| Vertex { id: graph.id(leader), label: encodings.label_of(graph, leader), has_loop: false };
    let members = counts("vertices", groups.iter().map(Vec::len));
    Scene {
        caption,
        vertices: groups.iter().filter_map(leader).map(vertex).collect(),
        links,
        width: Some("edges".into()),
        is_summary: true,
        color: encodings.color.as_ref().map(|values| typical(graph, values, encodings, &groups)),
        size: encodings.size.as_ref().map_or_else(|| members.clone(), |values| totals(values, &groups)),
        details: vec![members],
        ..Scene::default()
    }
}

/// The links to draw, whose weights count edges in both directions, and whether they are all that there are.
fn links(graph: &Adjacency, groups: &[Vec<u32>]) -> (Vec<Link>, bool) {
    let mut group_of = vec![u32::MAX; graph.ids.len()];
    for (group, members) in groups.iter().enumerate() {
        members.iter().for_each(|&vertex| group_of[vertex as usize] = group as u32);
    }
    let edges_to_each = |members: &Vec<u32>| {
        let mut edges = vec![0_u64; groups.len()];
        for target in members.iter().flat_map(|&vertex| graph.successors(vertex)) {
            edges.get_mut(group_of[target as usize] as usize).into_iter().for_each(|count| *count += 1);
        }
        edges
    };
    let edges: Vec<Vec<u64>> = groups.par_iter().map(edges_to_each).collect();
    let between = |a: usize, b: usize| edges[a][b] + if graph.info.directed { edges[b][a] } else { 0 };

    let (mut kept, mut ends) = (BTreeSet::new(), 0);
    for a in 0..groups.len() {
        let mut others = Vec::from_iter((0..groups.len()).filter(|&b| b != a && between(a, b) > 0));
        others.sort_by_key(|&b| Reverse(between(a, b)));
        kept.extend(others.iter().take(LINKS_EACH).map(|&b| (a.min(b), a.max(b))));
        ends += others.len();
    }
    let link = |&(source, target): &_| Link {
        source,
        target,
        is_mutual: true,
        weight: between(source, target) as f64,
    };
    (kept.iter().map(link).collect(), 2 * kept.len() == ends)
}

/// Each group's commonest category, or its median number.
fn typical(graph: &Adjacency, values: &Values, encodings: &Encodings, groups: &[Vec<u32>]) -> Variable {
    let is_categories = encodings.scale == Some(Scale::Categories);
    let representative = |members: &Vec<u32>| {
        let valued = members.iter().filter_map(|&vertex| Some((values.get(vertex)?, vertex)));
        let chosen = if is_categories {
            let mut tally = BTreeMap::new();
            valued.for_each(|(value, vertex)| tally.entry(value).or_insert((0, vertex)).0 += 1);
            tally.into_values().min_by_key(|&(count, _)| Reverse(count)).map(|(_, vertex)| vertex)
        } else {
            let mut ascending = Vec::from_iter(valued);
            ascending.sort_by(|a, b| a.0.cmp(&b.0));
            ascending.get(ascending.len() / 2).map(|&(_, vertex)| vertex)
        };
        chosen.unwrap_or(members[0])
    };
    let chosen = Vec::from_iter(groups.iter().map(representative));
    let (variable, how) = if is_categories {
        (values.variable(&chosen), "commonest")
    } else {
        (values.measure(&chosen), "median")
    };
    let name = if encodings.colors_by_community {
        variable.name.clone()
    } else {
        format!("{how} {}", variable.name)
    };
    let is_named_by_member = is_categories && values.is_named_by_member(graph.ids);
    Variable { name, scale: encodings.scale, is_named_by_member, ..variable }
}

fn totals(values: &Values, groups: &[Vec<u32>]) -> Variable {
    let total = |members: &Vec<u32>| {
        let numbers = members.iter().filter_map(|&vertex| number(&values.get(vertex)?));
        let total = numbers.reduce(|a, b| a + b)?;
        Some(Datum { text: rounded(total), number: Some(total).filter(|total| total.is_finite()) })
    };
    Variable {
        name: format!("total {}", values.name),
        data: groups.iter().map(total).collect(),
        ..Variable::default()
    }
}

//! The vertices within some edges of one.

use std::cmp::Reverse;

use super::{Encodings, adjacency::Adjacency, counts, size_of, subgraph};
use crate::draw::scene::{Scale, Scene};
use crate::draw::text::{counted, thousands};

/// If there are more than `most`, the nearest are kept, and of those the best connected.
pub fn scene(graph: &Adjacency, center: u32, hops: u32, most: usize, encodings: &Encodings) -> Scene {
    let mut is_seen = vec![false; graph.ids.len()];
    is_seen[center as usize] = true;
    let (mut reached, mut next) = (vec![(center, 0)], 0);
    while let Some(&(vertex, depth)) = reached.get(next).filter(|&&(_, depth)| depth < hops) {
        let new = graph
            .neighbors(vertex)
            .into_iter()
            .filter(|&it| !std::mem::replace(&mut is_seen[it as usize], true));
        reached.extend(new.map(|other| (other, depth + 1)));
        next += 1;
    }
    reached.sort_by_cached_key(|&(vertex, depth)| (depth, Reverse(graph.ends(vertex)), graph.rank(vertex)));

    let mut caption = vec![format!(
        "The neighbourhood of {}: {} within {}, of a graph of {}.",
        encodings.label_of(graph, center),
        counted(reached.len() as u64, "vertex", "vertices"),
        counted(hops.into(), "hop", "hops"),
        size_of(graph),
    )];
    if reached.len() > most {
        reached.truncate(most);
        caption.push(format!("Only the nearest {} are shown.", thousands(most)));
    }
    let shown = Vec::from_iter(reached.iter().map(|&(vertex, _)| vertex));
    let mut scene = subgraph::scene(graph, &shown, encodings, caption);
    let mut depths = counts("hops", reached.iter().map(|&(_, depth)| depth as usize));
    depths.scale =
        Some(if reached.iter().all(|&(_, depth)| depth < 5) { Scale::Categories } else { Scale::Linear });
    scene.color.get_or_insert_with(|| depths.clone());
    scene.details.push(depths);
    Scene { focus: Some(0), ..scene }
}

//! Some vertices, each as itself, with the edges among them.

use std::collections::HashMap;

use twox_hash::XxHash64;

use super::{Encodings, adjacency::Adjacency, counts};
use crate::draw::scene::{Link, Scale, Scene, Vertex};
use crate::draw::text::thousands;

/// More lines than this add nothing to a picture but its size.
const MOST_LINKS: usize = 100_000;

/// A vertex with no more links than this never loses one.
const FEW_LINKS: usize = 3;

pub fn scene(graph: &Adjacency, shown: &[u32], encodings: &Encodings, mut caption: Vec<String>) -> Scene {
    let Encodings { color, size, details, .. } = encodings;
    let vertex = |&vertex: &u32| Vertex {
        id: graph.id(vertex),
        label: encodings.label_of(graph, vertex),
        has_loop: graph.weight(vertex, vertex).is_some(),
    };
    let (links, all) = links(graph, shown);
    if links.len() < all {
        caption.push(format!(
            "A sample of {} of the {} lines is shown.",
            thousands(links.len()),
            thousands(all)
        ));
    }
    let neighbors = counts("neighbours", shown.iter().map(|&vertex| graph.neighbors(vertex).len()));
    let color = color.as_ref().map(|values| {
        let is_categories = encodings.scale == Some(Scale::Categories);
        let mut variable = if is_categories { values.variable(shown) } else { values.measure(shown) };
        variable.scale = encodings.scale;
        variable.is_named_by_member = is_categories && values.is_named_by_member(graph.ids);
        variable
    });
    Scene {
        caption,
        vertices: shown.iter().map(vertex).collect(),
        links,
        width: graph.has_weights().then(|| graph.info.weight_name.clone().unwrap_or("weight".into())),
        color,
        size: size.as_ref().map_or_else(|| neighbors.clone(), |values| values.measure(shown)),
        details: details.iter().map(|values| values.variable(shown)).chain([neighbors]).collect(),
        ..Scene::default()
    }
}

/// The links to draw, and how many there are in all. If there are too many, they are thinned where both ends have plenty.
fn links(graph: &Adjacency, shown: &[u32]) -> (Vec<Link>, usize) {
    let places: HashMap<u32, usize> = shown.iter().copied().zip(0..).collect();
    let near =
        |a: usize| graph.neighbors(shown[a]).into_iter().filter_map(|other| places.get(&other).copied());
    let degrees = Vec::from_iter((0..shown.len()).map(|a| near(a).count()));
    let all = degrees.iter().sum::<usize>() / 2;
    let allowance = if all <= MOST_LINKS { all } else { FEW_LINKS.max(MOST_LINKS / shown.len()) };

    let mut links = Vec::new();
    for a in 0..shown.len() {
        let mut later = Vec::from_iter(near(a).filter(|&b| b > a));
        later.sort();
        for b in later {
            let draw =
                XxHash64::oneshot(a as u64, &(b as u64).to_le_bytes()) % degrees[a].min(degrees[b]) as u64;
            if draw < allowance as u64 {
                let [forth, back] = [(a, b), (b, a)].map(|(from, to)| graph.weight(shown[from], shown[to]));
                let (source, target) = if forth.is_some() { (a, b) } else { (b, a) };
                let weight = forth.into_iter().chain(back).fold(f64::NEG_INFINITY, f64::max);
                links.push(Link { source, target, is_mutual: forth.is_some() && back.is_some(), weight });
            }
        }
    }
    (links, all)
}

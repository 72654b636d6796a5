//! A scene with everything decided: positions, sizes, colours and labels.

use std::collections::BTreeSet;

use super::color::{self, Coloring};
use super::geometry::{Point, Rectangle};
use super::labels::{self, Label};
use super::layout;
use super::scene::Scene;
use super::size::Sizing;
use crate::error::Result;
use crate::monitor::Monitor;

/// The room for the graph, in pixels.
const FRAME: Point = Point::new(1000.0, 800.0);

/// With no more vertices than this, each is labelled if there is room.
const FEW_VERTICES: usize = 150;

const USUAL_LABELS: usize = 60;

pub struct Figure {
    pub scene: Scene,
    pub points: Vec<Point>,
    pub sizing: Sizing,
    pub coloring: Coloring,
    /// The vertices, from the most prominent.
    pub order: Vec<usize>,
    pub labels: Vec<Label>,
    /// It holds the discs, their loops and the labels.
    pub bounds: Rectangle,
}

impl Figure {
    pub fn new(scene: Scene, most_labels: Option<usize>, seed: u64, monitor: &Monitor) -> Result<Self> {
        let sizing = Sizing::of(&scene.size, FRAME.x * FRAME.y);
        let lightest = scene.links.iter().map(|link| link.weight).fold(f64::INFINITY, f64::min);
        // A user's weights may as well be distances, so only counts of edges pull.
        let strength = |weight: f64| if scene.is_summary { (weight / lightest).sqrt() } else { 1.0 };
        let springs = scene.links.iter().map(|link| (link.source, link.target, strength(link.weight)));
        let points = layout::arrange(&sizing.radii, springs, FRAME, seed, monitor)?;

        let order = by_prominence(&scene);
        let coloring = Coloring::of(&scene, &order);
        // Each category's leader comes first, so that small categories are named too.
        let (mut candidates, mut seen) = (order.clone(), BTreeSet::from([color::OTHER]));
        if coloring.range.is_none() {
            let (leaders, rest): (_, Vec<_>) =
                order.iter().partition(|&&it| seen.insert(coloring.colors[it]));
            candidates = [leaders, rest].concat();
        }
        let usual = if order.len() <= FEW_VERTICES { order.len() } else { USUAL_LABELS };
        let candidates = candidates.into_iter().map(|vertex| (vertex, &*scene.vertices[vertex].label));
        let labels = labels::place(candidates, &points, &sizing.radii, most_labels.unwrap_or(usual));

        let reach =
            |vertex: usize| sizing.radii[vertex] * if scene.vertices[vertex].has_loop { 2.0 } else { 1.0 };
        let discs =
            Rectangle::of_discs((0..points.len()).map(|vertex| (points[vertex], reach(vertex) + 5.0)));
        let bounds = labels.iter().map(|label| label.place).fold(discs, Rectangle::union);
        Ok(Self { scene, points, sizing, coloring, order, labels, bounds })
    }
}

/// The focus, and then the rest by size. Of equals, the one with more links leads.
fn by_prominence(scene: &Scene) -> Vec<usize> {
    let mut links = vec![0_usize; scene.vertices.len()];
    scene.links.iter().flat_map(|link| [link.source, link.target]).for_each(|end| links[end] += 1);
    let size = |vertex| scene.size.number(vertex).unwrap_or(f64::NEG_INFINITY);
    let is_focus = |vertex| scene.focus == Some(vertex);
    let mut order = Vec::from_iter(0..scene.vertices.len());
    order.sort_by(|&a, &b| {
        is_focus(b).cmp(&is_focus(a)).then(size(b).total_cmp(&size(a))).then(links[b].cmp(&links[a]))
    });
    order
}

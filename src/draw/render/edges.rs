//! The lines, arrowheads and loops.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use super::EDGE;
use crate::draw::color::Color;
use crate::draw::figure::Figure;
use crate::draw::geometry::Point;
use crate::draw::scene::Link;

/// Among more lines than this, neither arrowheads nor widths can be made out.
const FEW_LINKS: usize = 1500;

const THINNEST: f64 = 0.8;
const THICKEST: f64 = 7.0;

/// How the links of a scene are stroked.
pub struct Strokes {
    /// The longer all the lines are together, the fainter each.
    pub opacity: f64,
    usual_width: f64,
    /// What a category's colour is mixed with: thin lines must show, and a mass of them must not hide its vertices.
    tint: Color,
    /// The least and greatest weight, if widths show them.
    pub weights: Option<(f64, f64)>,
    pub has_arrows: bool,
    /// Whether some link goes only one way.
    pub has_direction: bool,
}

impl Strokes {
    pub fn of(Figure { scene, points, .. }: &Figure) -> Self {
        let ink: f64 =
            scene.links.iter().map(|link| (points[link.source] - points[link.target]).length()).sum();
        let (count, weights) = (scene.links.len(), || scene.links.iter().map(|link| link.weight));
        let (least, greatest) = (weights().fold(f64::INFINITY, f64::min), weights().fold(0.0, f64::max));
        let has_widths = scene.width.is_some() && count <= FEW_LINKS && 0.0 <= least && least < greatest;
        let has_direction = scene.links.iter().any(|link| !link.is_mutual);
        Self {
            opacity: (170.0 / ink.sqrt()).clamp(0.05, 0.65),
            usual_width: if count <= FEW_LINKS { 1.2 } else { 0.7 },
            tint: if count <= FEW_LINKS { EDGE } else { Color(0xffffff) },
            weights: (has_widths && greatest.is_finite()).then_some((least, greatest)),
            has_arrows: has_direction && count <= FEW_LINKS,
            has_direction,
        }
    }

    pub fn width(&self, weight: f64) -> f64 {
        self.weights.map_or(self.usual_width, |(least, greatest)| {
            THINNEST + (THICKEST - THINNEST) * (weight - least) / (greatest - least)
        })
    }
}

pub struct Edges<'a>(pub &'a Figure);

impl fmt::Display for Edges<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Figure { scene, points, sizing, coloring, .. } = self.0;
        let strokes = Strokes::of(self.0);
        // A path does not darken where it crosses itself. One for each vertex lets dense parts show.
        let (mut paths, mut heads) = (BTreeMap::<_, String>::new(), BTreeMap::<_, String>::new());
        for &Link { source, target, is_mutual, weight } in &scene.links {
            let color = coloring.shared(source, target).map(|color| color.mixed(strokes.tint, 0.25));
            let width = strokes.width(weight);
            let mut ends = [points[source], points[target]];
            for (end, from, to) in [(1, source, target), (0, target, source)] {
                if strokes.has_arrows && (end == 1 || is_mutual) {
                    let along = (points[to] - points[from]).direction();
                    let (tip, length) = (points[to] - along * sizing.radii[to], 6.0 + 1.5 * width);
                    ends[end] = tip - along * length;
                    let wing = along.normal() * (0.38 * length);
                    write!(
                        heads.entry(color).or_default(),
                        "M{tip} {} {}z",
                        ends[end] + wing,
                        ends[end] - wing
                    )?;
                }
            }
            let path = paths.entry((color, (width * 10.0).round() as u32, source)).or_default();
            write!(path, "M{} {}", ends[0], ends[1])?;
        }

        writeln!(f, r#"<g class="edges" fill="none" stroke-opacity="{:.2}">"#, strokes.opacity)?;
        let paths = Vec::from_iter(paths);
        for alike in paths.chunk_by(|(a, _), (b, _)| (a.0, a.1) == (b.0, b.1)) {
            let (color, tenths, _) = alike[0].0;
            writeln!(
                f,
                r#"<g stroke="{}" stroke-width="{}">"#,
                color.unwrap_or(EDGE),
                f64::from(tenths) / 10.0
            )?;
            alike.iter().try_for_each(|(_, path)| writeln!(f, r#"<path d="{path}"/>"#))?;
            writeln!(f, "</g>")?;
        }
        for (color, path) in heads {
            writeln!(f, r#"<path class="arrows" fill="{}" d="{path}"/>"#, color.unwrap_or(EDGE))?;
        }
        for vertex in (0..points.len()).filter(|&vertex| scene.vertices[vertex].has_loop) {
            let radius = sizing.radii[vertex];
            let Point { x, y } = points[vertex] + Point::new(0.85, -0.85) * radius;
            let place = format_args!(r#"cx="{x:.1}" cy="{y:.1}" r="{:.1}""#, 0.5 * radius + radius.min(4.0));
            writeln!(f, r#"<circle class="loop" {place} stroke="{EDGE}" stroke-opacity="0.8"/>"#)?;
        }
        writeln!(f, "</g>")
    }
}

/// As SVG's paths take it.
impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} {:.1}", self.x, self.y)
    }
}

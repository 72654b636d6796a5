//! The graph itself: edges, then vertices, then labels.

use std::fmt;

use super::INK;
use super::edges::Edges;
use crate::draw::figure::Figure;
use crate::draw::geometry::Point;
use crate::draw::labels::Label;
use crate::draw::text::escaped;

const CROWD: usize = 300;

pub struct Plot<'a> {
    pub figure: &'a Figure,
    /// Whether a script will name the vertices, and not the SVG.
    pub is_scripted: bool,
}

impl fmt::Display for Plot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Figure { scene, points, sizing, coloring, order, labels, .. } = self.figure;
        Edges(self.figure).fmt(f)?;
        let is_crowded = order.len() > CROWD;
        let outline = if is_crowded { 0.4 } else { 0.8 };
        writeln!(f, r#"<g class="vertices" stroke="{INK}" stroke-opacity="0.55" stroke-width="{outline}">"#)?;
        for &vertex in order.iter().rev() {
            let (Point { x, y }, radius, color) =
                (points[vertex], sizing.radii[vertex], coloring.colors[vertex]);
            write!(f, r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{color}""#)?;
            if is_crowded && !self.is_scripted && labels.iter().any(|label| label.vertex == vertex) {
                // This tells which of the discs beside a label it names.
                write!(f, r#" stroke-opacity="1" stroke-width="1.2""#)?;
            }
            match self.is_scripted {
                true => writeln!(f, "/>")?,
                false => writeln!(f, "><title>{}</title></circle>", escaped(&scene.vertices[vertex].id))?,
            }
        }
        writeln!(f, "</g>")?;
        if let Some(vertex) = scene.focus {
            let (Point { x, y }, radius) = (points[vertex], sizing.radii[vertex] + 4.0);
            let ring = format_args!(r#"fill="none" stroke="{INK}" stroke-width="2""#);
            writeln!(f, r#"<circle class="focus" cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" {ring}/>"#)?;
        }
        if self.is_scripted {
            return Ok(());
        }
        let halo = r##"stroke="#fff" stroke-opacity="0.85" stroke-width="3" stroke-linejoin="round" paint-order="stroke""##;
        writeln!(f, r#"<g class="labels" text-anchor="middle" fill="{INK}" {halo} pointer-events="none">"#)?;
        for Label { text, font_size, place, .. } in labels {
            let Point { x, y } = place.center() + Point::new(0.0, 0.35 * font_size);
            writeln!(f, r#"<text x="{x:.1}" y="{y:.1}" font-size="{font_size}">{}</text>"#, escaped(text))?;
        }
        writeln!(f, "</g>")
    }
}

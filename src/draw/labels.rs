//! Which vertices are named in the picture, and where, so that no two names overlap.

use super::geometry::{Point, Rectangle};
use super::text;

/// The widest label, in font sizes.
const WIDEST: f64 = 16.0;

/// Where a label may lie, as seen from its vertex. Of equally good places, the first is taken.
const SIDES: [(f64, f64); 8] =
    [(1.0, 0.0), (-1.0, 0.0), (0.0, -1.0), (0.0, 1.0), (1.0, -1.0), (-1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];

const ON_TOP: (f64, f64) = (0.0, 0.0);

pub struct Label {
    pub vertex: usize,
    pub text: String,
    pub font_size: f64,
    pub side: (f64, f64),
    pub place: Rectangle,
}

/// Labels at most `most` of the candidates, which are vertices with their text, in order of importance.
pub fn place<'a>(
    candidates: impl Iterator<Item = (usize, &'a str)>,
    points: &[Point],
    radii: &[f64],
    most: usize,
) -> Vec<Label> {
    let disc = |vertex: usize| Rectangle::around(points[vertex], Point::new(1.7, 1.7) * radii[vertex]);
    let mut labels = Vec::<Label>::new();
    for (vertex, name) in candidates.take(most.saturating_mul(4)) {
        let (text, radius) = (text::shortened(name, WIDEST), radii[vertex]);
        let font_size = (10.0 + radius / 5.0).round().clamp(11.0, 15.0);
        let size = Point::new(text::width(&text) + 0.3, 1.15) * font_size;
        let beside = |(x, y): (f64, f64)| {
            let rim = points[vertex] + Point::new(x, y) * (radius / Point::new(x, y).length().max(1.0));
            Rectangle::around(rim + Point::new(x * size.x, y * size.y) / 2.0, size)
        };
        let is_free = |place: &Rectangle| {
            labels
                .iter()
                .flat_map(|label| [label.place, disc(label.vertex)])
                .all(|other| other.overlap(*place) == 0.0)
        };
        // Covering a large disc is worse than covering as much of small ones.
        let harm = |place: &Rectangle| -> f64 {
            let others = (0..points.len()).filter(|&other| other != vertex);
            others.map(|other| disc(other).overlap(*place) * radii[other]).sum()
        };
        // A label that about fits on its disc cannot be taken for a neighbour's.
        let fits = size.x < 3.2 * radius && size.y < 1.5 * radius;
        let on_top = Some(ON_TOP).filter(|&side| fits && is_free(&beside(side)));
        let best = || {
            let free = SIDES.into_iter().filter(|&side| is_free(&beside(side)));
            free.map(|side| (harm(&beside(side)), side))
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map(|(_, side)| side)
        };
        let is_hidden = labels.iter().any(|label| label.place.overlap(disc(vertex)) > radius * radius);
        if let Some(side) = on_top.or_else(best).filter(|_| !is_hidden) {
            labels.push(Label { vertex, text, font_size, side, place: beside(side) });
        }
        if labels.len() == most {
            break;
        }
    }
    labels
}

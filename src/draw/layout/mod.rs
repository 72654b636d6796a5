//! Where each vertex goes: components are laid out by forces, packed side by side, and freed of overlaps.

mod forces;
mod level;
mod pack;
mod quadtree;
mod separate;

use rayon::prelude::*;

use super::geometry::{Point, Rectangle};
use crate::error::Result;
use crate::monitor::Monitor;
use level::Level;

/// The room that is kept around a disc.
const CLEARANCE: f64 = 0.5;

/// The room around a component, as a share of that between its vertices.
const MARGIN: f64 = 0.65;

/// The least room between the discs of small components.
const GAP: f64 = 4.0;

/// The centres of discs of these radii, which about fill a box of size `frame` at the origin. A link is two different
/// vertices and a positive strength.
pub fn arrange(
    radii: &[f64],
    links: impl IntoIterator<Item = (usize, usize, f64)>,
    frame: Point,
    seed: u64,
    monitor: &Monitor,
) -> Result<Vec<Point>> {
    let components = Level::new(radii.len(), links).components();
    let shape = |(_, graph): &(_, Level)| forces::positions(graph, seed, monitor).map(standardized);
    let mut shapes: Vec<Vec<Point>> = components.par_iter().map(shape).collect::<Result<_>>()?;

    // The scale is known only after packing, and only then how much room a small component's discs need.
    let (_, scale) = packed(&shapes, &vec![MARGIN; shapes.len()], frame);
    let mut margins = Vec::new();
    for ((members, _), shape) in components.iter().zip(&mut shapes) {
        let room =
            members.iter().map(|&vertex| 2.0 * radii[vertex] + GAP).sum::<f64>() / members.len() as f64;
        let growth = (room / (scale * spacing(members.len()))).max(1.0);
        shape.iter_mut().for_each(|point| *point = *point * growth);
        margins.push(growth * MARGIN);
    }
    let (shifts, scale) = packed(&shapes, &margins, frame);
    let mut points = vec![Point::default(); radii.len()];
    for (((members, _), shape), &shift) in components.iter().zip(&shapes).zip(&shifts) {
        members.iter().zip(shape).for_each(|(&vertex, &point)| points[vertex] = (point + shift) * scale);
    }
    let kept_clear = Vec::from_iter(radii.iter().map(|radius| radius * 1.1 + CLEARANCE));
    separate::separate(&mut points, &kept_clear, monitor)?;
    Ok(points)
}

/// How far to move each shape, and then by how much to scale them all, to fill the frame.
fn packed(shapes: &[Vec<Point>], margins: &[f64], frame: Point) -> (Vec<Point>, f64) {
    let bounds =
        |(shape, &margin): (&Vec<Point>, _)| Rectangle::of_discs(shape.iter().map(|&point| (point, margin)));
    let bounds = Vec::from_iter(shapes.iter().zip(margins).map(bounds));
    let (corners, whole) = pack::pack(&Vec::from_iter(bounds.iter().map(|it| it.size())), frame);
    let shifts = corners.iter().zip(&bounds).map(|(&corner, bounds)| corner - bounds.least).collect();
    // However few the vertices, they stay within sight of each other.
    (shifts, (frame.x / whole.x).min(frame.y / whole.y).min(frame.y / 8.0))
}

/// About how far apart the vertices of a component are. A large one is less even, and needs more room.
fn spacing(vertices: usize) -> f64 {
    (vertices as f64).sqrt().sqrt().sqrt()
}

/// Turned to lie along its longest axis, and scaled to its [`spacing`].
fn standardized(mut points: Vec<Point>) -> Vec<Point> {
    let count = points.len() as f64;
    let middle = points.iter().copied().sum::<Point>() / count;
    let (mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0);
    for Point { x, y } in points.iter().map(|&point| point - middle) {
        (xx, xy, yy) = (xx + x * x, xy + x * y, yy + y * y);
    }
    // The principal axis is at half the angle of this vector.
    let axis = (Point::new(xx - yy, 2.0 * xy).direction() + Point::new(1.0, 0.0)).direction();
    let scale = if xx + yy > 0.0 { count * spacing(points.len()) / (6.0 * (xx + yy)).sqrt() } else { 0.0 };
    for point in &mut points {
        *point = Point::new((*point - middle).dot(axis), (*point - middle).dot(axis.normal())) * scale;
    }
    points
}

//! Setting boxes in rows.

use crate::draw::geometry::Point;

/// The top left corner of each box, and the size of the whole, which is as near in shape to `frame` as can be found.
/// The boxes come largest first.
pub fn pack(sizes: &[Point], frame: Point) -> (Vec<Point>, Point) {
    let widest = sizes.iter().map(|size| size.x).fold(0.0, f64::max);
    let one_row: f64 = sizes.iter().map(|size| size.x).sum();
    let widths = std::iter::successors(Some(widest), |&width| (width < one_row).then_some(width * 1.05));
    let shrinking = |(_, whole): &(_, Point)| (whole.x / frame.x).max(whole.y / frame.y);
    let best = widths.map(|width| rows(sizes, width)).min_by(|a, b| shrinking(a).total_cmp(&shrinking(b)));
    best.unwrap_or_default()
}

/// Beside a tall box, shorter ones are stacked in columns.
fn rows(sizes: &[Point], width: f64) -> (Vec<Point>, Point) {
    let (mut whole, mut top) = (Point::default(), 0.0);
    // Where the next box would go in the column being filled, and where that column ends.
    let (mut next, mut right) = (Point::default(), 0.0);
    let place = |size: &Point| {
        if next.y + size.y > whole.y || next.x + size.x > width {
            next = Point::new(right, top);
        }
        if next.x + size.x > width {
            (top, right) = (whole.y, 0.0);
            next = Point::new(0.0, top);
        }
        let corner = next;
        next.y += size.y;
        right = f64::max(right, corner.x + size.x);
        whole = Point::new(whole.x.max(right), whole.y.max(next.y));
        corner
    };
    (sizes.iter().map(place).collect(), whole)
}

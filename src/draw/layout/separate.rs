//! Pushing apart discs that overlap.

use crate::draw::geometry::Point;
use crate::error::Result;
use crate::monitor::Monitor;

const MOST_ROUNDS: usize = 80;

/// More than 1, so that a crowd spreads in few rounds.
const OVERSHOOT: f64 = 1.4;

/// Of two discs, the smaller gives way more. In a large crowd some overlap may be left.
pub fn separate(points: &mut [Point], radii: &[f64], monitor: &Monitor) -> Result<()> {
    let mut order = Vec::from_iter(0..points.len());
    for _ in 0..MOST_ROUNDS {
        monitor.check()?;
        let mut has_moved = false;
        // A sweep from the left: only discs whose spans of `x` meet are compared.
        let left = Vec::from_iter(points.iter().zip(radii).map(|(point, radius)| point.x - radius));
        order.sort_by(|&a, &b| left[a].total_cmp(&left[b]));
        for (at, &a) in order.iter().enumerate() {
            let right = left[a] + 2.0 * radii[a];
            for &b in order[at + 1..].iter().take_while(|&&b| left[b] < right) {
                let least = radii[a] + radii[b];
                if (points[b].y - points[a].y).abs() >= least {
                    continue;
                }
                let apart = points[b] - points[a];
                let overlap = least - apart.length();
                if overlap > 0.02 * least {
                    let (area_a, area_b) = (radii[a] * radii[a], radii[b] * radii[b]);
                    let push = apart.direction() * (OVERSHOOT * overlap / (area_a + area_b));
                    points[a] += push * -area_b;
                    points[b] += push * area_a;
                    has_moved = true;
                }
            }
        }
        if !has_moved {
            break;
        }
    }
    Ok(())
}

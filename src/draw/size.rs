//! Numbers as the areas of discs.

use std::f64::consts::PI;

use super::scene::Variable;

/// The share of the frame that the discs may cover.
const COVER: f64 = 0.06;

const LARGEST: f64 = 28.0;

/// Each vertex's radius, and some values with theirs for the legend.
pub struct Sizing {
    pub radii: Vec<f64>,
    pub samples: Vec<(f64, String)>,
}

impl Sizing {
    /// Area is in proportion to the number, or to its excess over the least if some are negative. But no disc is too
    /// small to see.
    pub fn of(variable: &Variable, frame_area: f64) -> Self {
        let (numbers, count) = (variable.ascending(), variable.data.len());
        let zero = numbers.first().map_or(0.0, |least| least.0.min(0.0)) / 2.0;
        let span = numbers.last().map_or(0.0, |greatest| greatest.0 / 2.0 - zero);
        let share = |number: f64| if span > 0.0 { (number / 2.0 - zero) / span } else { 0.0 };

        let even = (COVER * frame_area / (PI * count.max(1) as f64)).sqrt();
        let mean = numbers.iter().map(|number| share(number.0)).sum::<f64>() / count.max(1) as f64;
        // The nearer the numbers are to equal, the less the greatest needs to stand out.
        let largest = (even.min(LARGEST / 2.5) / mean.sqrt()).min(LARGEST).min(7.0 * even);
        let smallest = (0.55 * even).min(4.5).min(largest);
        let radius = |number: f64| (largest * share(number).sqrt()).max(smallest);

        let mut samples: Vec<(f64, String)> = Vec::new();
        for part in [1.0, 0.3, 0.06] {
            let at = numbers.partition_point(|number| share(number.0) <= part).saturating_sub(1);
            if let Some(&(number, text)) = numbers.get(at)
                && samples.last().is_none_or(|last| radius(number) < last.0)
            {
                samples.push((radius(number), text.to_owned()));
            }
        }
        let radii = (0..count).map(|vertex| variable.number(vertex).map_or(smallest, radius)).collect();
        Self { radii, samples }
    }
}

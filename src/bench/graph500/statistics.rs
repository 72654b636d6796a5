//! The figures that a Graph500 report gives for each kernel.

use crate::bench::sample::Sample;

/// One search.
#[derive(Clone, Copy)]
pub(super) struct Search {
    pub seconds: f64,
    pub edges: u64,
}

const QUANTILES: [&str; 5] = ["min", "firstquartile", "median", "thirdquartile", "max"];

/// The 21 fields of a kernel, without its prefix, if there is any search.
pub(super) fn fields(searches: &[Search]) -> Option<Vec<(String, f64)>> {
    let sample = |figure: fn(&Search) -> f64| Sample::new(searches.iter().map(figure));
    let mut fields = Vec::new();
    for (name, sample) in
        [("time", sample(|search| search.seconds)?), ("nedge", sample(|search| search.edges as f64)?)]
    {
        let figures = QUANTILES.into_iter().zip(sample.quantiles());
        let figures = figures.chain([("mean", sample.mean()), ("stddev", sample.deviation())]);
        fields.extend(figures.map(|(figure, value)| (format!("{figure}_{name}"), value)));
    }
    // Rates are summarised through their inverses, so the least rate is the greatest of those.
    let pace = sample(|search| search.seconds / search.edges as f64)?;
    let rates = pace.quantiles().into_iter().rev().map(f64::recip);
    let mean = pace.mean().recip();
    let deviation = mean * mean * pace.deviation() / pace.degrees_of_freedom().sqrt();
    let figures =
        QUANTILES.into_iter().zip(rates).chain([("harmonic_mean", mean), ("harmonic_stddev", deviation)]);
    fields.extend(figures.map(|(figure, value)| (format!("{figure}_TEPS"), value)));
    Some(fields)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_follow_the_specification() {
        let fields = fields(&[4.0, 1.0, 2.0, 9.0].map(|seconds| Search { seconds, edges: 8 })).unwrap();
        let field = |name: &str| fields.iter().find(|field| field.0 == name).unwrap().1;
        assert_eq!(fields.len(), 21);
        assert_eq!(QUANTILES.map(|name| field(&format!("{name}_time"))), [1.0, 1.5, 3.0, 6.5, 9.0]);
        assert_eq!([field("mean_time"), field("stddev_nedge")], [4.0, 0.0]);
        assert_eq!([field("max_TEPS"), field("harmonic_mean_TEPS")], [8.0, 2.0]);
        assert!((field("harmonic_stddev_TEPS") - 4.0 * (38.0f64 / 64.0).sqrt() / 3.0).abs() < 1e-12);
    }
}

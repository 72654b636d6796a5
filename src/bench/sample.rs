//! Summaries of repeated measurements.

/// At least one figure, in ascending order.
pub(super) struct Sample(Vec<f64>);

impl Sample {
    pub fn new(figures: impl Iterator<Item = f64>) -> Option<Self> {
        let mut figures: Vec<f64> = figures.collect();
        figures.sort_by(f64::total_cmp);
        (!figures.is_empty()).then_some(Self(figures))
    }

    /// The least figure, the three quartiles and the greatest.
    pub fn quantiles(&self) -> [f64; 5] {
        let (n, last) = (self.0.len(), self.0.len() - 1);
        let between =
            [(0, 0), (last / 4, n / 4), (last / 2, n / 2), (last - last / 4, last - n / 4), (last, last)];
        between.map(|(a, b)| self.0[a].midpoint(self.0[b]))
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    pub fn deviation(&self) -> f64 {
        let mean = self.mean();
        (self.0.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / self.degrees_of_freedom()).sqrt()
    }

    pub fn degrees_of_freedom(&self) -> f64 {
        (self.0.len() - 1).max(1) as f64
    }
}

//! Sums of floats that keep what rounding takes from them.

#[derive(Clone, Copy, Default)]
pub(super) struct Compensated {
    sum: f64,
    lost: f64,
}

impl Compensated {
    #[inline(always)]
    pub fn add(&mut self, term: f64) {
        let sum = self.sum + term;
        let taken = sum - self.sum;
        self.lost += (self.sum - (sum - taken)) + (term - taken);
        self.sum = sum;
    }

    pub fn absorb(&mut self, other: Self) {
        self.add(other.sum);
        self.lost += other.lost;
    }

    /// Beside an infinite sum, `lost` is NaN and means nothing.
    pub fn total(&self) -> f64 {
        if self.lost.is_finite() { self.sum + self.lost } else { self.sum }
    }

    /// What the sum has beyond `rounded`, which is its total in some type.
    pub fn remainder(mut self, rounded: f64) -> f64 {
        self.add(-rounded);
        if rounded.is_finite() { self.total() } else { 0.0 }
    }
}

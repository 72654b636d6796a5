//! How much of a file one of several readers takes.

/// From `start` to `end`, as fractions of the file. One reader's end is exactly the next one's start.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::formats) struct Portion {
    start: f64,
    end: f64,
}

impl Portion {
    pub const WHOLE: Self = Self { start: 0.0, end: 1.0 };

    /// Lays files of these sizes end to end, and gives reader `index` of `count` an equal run of their bytes.
    #[cfg(feature = "cluster")]
    pub fn of_each(sizes: &[u64], index: usize, count: usize) -> Vec<Self> {
        let sizes = sizes.iter().map(|&size| u128::from(size.max(1)));
        let total: u128 = sizes.clone().sum();
        let mut offset = 0;
        let portion = |size: u128| {
            let cut = |reader: usize| {
                (total * reader as u128 / count as u128).saturating_sub(offset).min(size) as f64 / size as f64
            };
            let portion = Self { start: cut(index), end: cut(index + 1) };
            offset += size;
            portion
        };
        sizes.map(portion).collect()
    }

    /// Whether this reader takes a file that cannot be split.
    pub fn has_middle(self) -> bool {
        (self.start..self.end).contains(&0.5)
    }

    /// Its share of a file's `rows`, which can only be split at `cuts`.
    #[cfg(feature = "parquet")]
    pub fn of_rows(self, rows: usize, cuts: &[usize]) -> std::ops::Range<usize> {
        let nearest = |fraction: f64| {
            let row = if fraction == 1.0 { rows } else { (fraction * rows as f64) as usize };
            let cuts = [0].into_iter().chain(cuts.iter().copied().filter(|&cut| cut < rows));
            cuts.chain([rows]).min_by_key(|cut| cut.abs_diff(row)).unwrap_or(rows)
        };
        nearest(self.start)..nearest(self.end)
    }

    #[cfg(feature = "parquet")]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

//! Runs of equal strings, as a table has in a column that it is sorted or grouped by.

use super::key_table::is_same;
use super::{Strings, positions};
use crate::error::Result;

/// How many adjacent pairs are sampled to decide whether looking for runs pays.
const TRIED: usize = 32;

impl Strings {
    /// Maps each entry through `number`, such as a hash look-up, which sees only the first entry of each run.
    pub fn numbered_by_run<T: Copy>(&self, number: impl FnOnce(&Self) -> Result<Vec<T>>) -> Result<Vec<T>> {
        let starts_run = |row: usize| row == 0 || !is_same(self.bytes(row - 1), self.bytes(row));
        let tried = (0..self.len()).step_by((self.len() / TRIED) | 1);
        if self.len() < 4 * TRIED || 2 * tried.clone().filter(|&row| starts_run(row)).count() > tried.len() {
            return number(self);
        }
        let is_start: Vec<bool> = (0..self.len()).map(starts_run).collect();
        let (numbers, mut runs) = (number(&self.take(&positions(&is_start, |&is_start| is_start)))?, 0);
        let of_row = |&is_start: &bool| {
            runs += usize::from(is_start);
            numbers[runs - 1]
        };
        Ok(is_start.iter().map(of_row).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_numbered_once() {
        for (length, asked) in [(1, 1000), (10, 100)] {
            let texts: Strings = (0..1000).map(|row| (row / length).to_string()).collect();
            let parse = |texts: &Strings| {
                assert_eq!(texts.len(), asked);
                Ok((0..asked).map(|row| texts.text(row).parse::<i32>().unwrap()).collect())
            };
            assert!(texts.numbered_by_run(parse).unwrap().into_iter().eq((0..1000).map(|row| row / length)));
        }
    }
}

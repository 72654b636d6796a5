//! A sparse accumulator, as in Gustavson's matrix product: an array with a cell for every group that a key may
//! have, which is cleared by a list of those that it had.

use std::hint::select_unpredictable;
use std::ops::{Mul, Range};

use crate::error::Result;
use crate::kernel::simd::{Simd, vectorize};
use crate::kernel::sum::{Summand, overflow};
use crate::limits::{Lease, Limits, check_addressable};
use crate::storage::{Buffer, Column, zeroed_vec};

/// The matches of one body in a block. Each outer row stands for a span of inner ones.
pub(super) struct Matches {
    /// Of each outer row, ascending.
    pub keys: Buffer<u32>,
    pub spans: Vec<Range<u32>>,
    /// The group of each inner row.
    pub groups: Buffer<u32>,
    /// The term of a match is the product of those of its outer and its inner row, where they have any.
    pub terms: [Option<Column>; 2],
}

/// A key and a group for each total.
pub(super) struct Totals<T> {
    pub keys: Vec<u32>,
    pub groups: Vec<u32>,
    pub totals: Vec<T>,
}

pub(super) struct Accumulator {
    /// Zero between keys.
    cells: Vec<u32>,
    /// The groups of the current key come first.
    touched: Vec<u32>,
    lease: Lease,
}

impl Accumulator {
    pub fn new(limits: &Limits) -> Self {
        Self { cells: Vec::new(), touched: Vec::new(), lease: limits.empty_lease() }
    }

    pub fn make_room(&mut self, groups: usize) -> Result<()> {
        if self.cells.len() < groups {
            self.lease.cover(2 * groups * size_of::<u32>())?;
            (self.cells, self.touched) = (zeroed_vec(groups), zeroed_vec(groups + 1));
        }
        Ok(())
    }

    /// The number of matches in each group, which fits an int even if multiplied by `copies`.
    pub fn count(&mut self, bodies: &[Matches], copies: usize, limits: &Limits) -> Result<Totals<i32>> {
        check_addressable(
            2 * copies * bodies.iter().flat_map(|body| &body.spans).map(Range::len).sum::<usize>(),
        )?;
        let (cells, touched) = (&mut self.cells[..], &mut self.touched[..]);
        by_key(bodies, limits, |outer, result| {
            let mut len = 0;
            for (body, rows) in bodies.iter().zip(outer) {
                for span in &body.spans[rows.clone()] {
                    for &group in &body.groups[span.start as usize..span.end as usize] {
                        let count = &mut cells[group as usize];
                        touched[len] = group;
                        len += usize::from(*count == 0);
                        *count += 1;
                    }
                }
            }
            let count = |&group: &u32| std::mem::take(&mut cells[group as usize]) as i32 * copies as i32;
            result.totals.extend(touched[..len].iter().map(count));
            result.groups.extend(&touched[..len]);
            Ok(())
        })
    }

    /// Like [`sum`](Self::sum), for inner terms that are [counts](as_counts). A cell then holds the total itself.
    pub fn add_counts(&mut self, body: &Matches, counts: &[u32], limits: &Limits) -> Result<Totals<i32>> {
        let (cells, touched) = (&mut self.cells[..], &mut self.touched[..]);
        by_key(std::slice::from_ref(body), limits, |outer, result| {
            let mut len = 0;
            for span in &body.spans[outer[0].clone()] {
                let span = span.start as usize..span.end as usize;
                for (&group, &count) in body.groups[span.clone()].iter().zip(&counts[span]) {
                    let total = &mut cells[group as usize];
                    touched[len] = group;
                    len += usize::from(*total == 0);
                    *total += count;
                }
            }
            let total = |&group: &u32| std::mem::take(&mut cells[group as usize]) as i32;
            result.totals.extend(touched[..len].iter().map(total));
            result.groups.extend(&touched[..len]);
            Ok(())
        })
    }

    /// The sum of each group's terms. A cell holds its group's place among the key's, counted from 1.
    pub fn sum<T: Summand + Mul<Output = T>>(
        &mut self,
        bodies: &[Matches],
        limits: &Limits,
    ) -> Result<Totals<T>> {
        let (cells, touched, mut sums) = (&mut self.cells[..], &mut self.touched[..], Vec::new());
        by_key(bodies, limits, |outer, result| {
            let mut len = 0;
            for (body, rows) in bodies.iter().zip(outer) {
                let [outer, inner] = body.terms.each_ref().map(|terms| terms.as_ref().and_then(T::items));
                for row in rows.clone() {
                    let span = body.spans[row].start as usize..body.spans[row].end as usize;
                    sums.resize(sums.len().max(len + span.len() + 1), T::Total::default());
                    let (groups, sums) = (body.groups[span.clone()].iter(), &mut sums[..]);
                    let mut add = |&group: &u32, term: T| {
                        let cell = &mut cells[group as usize];
                        touched[len] = group;
                        len += usize::from(*cell == 0);
                        *cell = select_unpredictable(*cell == 0, len as u32, *cell);
                        term.add_to(&mut sums[*cell as usize]);
                    };
                    match (outer.map(|terms| terms[row]), inner.map(|terms| &terms[span])) {
                        (Some(a), Some(b)) => groups.zip(b).for_each(|(group, &b)| add(group, a * b)),
                        (None, Some(b)) => groups.zip(b).for_each(|(group, &b)| add(group, b)),
                        (a, None) => groups.for_each(|group| add(group, a.unwrap_or_default())),
                    }
                }
            }
            touched[..len].iter().for_each(|&group| cells[group as usize] = 0);
            result.groups.extend(&touched[..len]);
            for sum in sums.iter_mut().skip(1).take(len) {
                result.totals.push(T::finish(std::mem::take(sum)).ok_or_else(overflow::<T>)?);
            }
            Ok(())
        })
    }
}

/// The terms as integers, if they are positive whole numbers whose total fits an int, as most weights are.
pub(super) fn as_counts(terms: &Column) -> Option<Vec<u32>> {
    let Column::Double(terms) = terms else { return None };
    // Adding this leaves a small whole number in the low bits, with no conversion that would stop vectorization.
    const SHIFT: f64 = (1u64 << 52) as f64;
    vectorize!(Simd::chosen(), || {
        let counts = Vec::from_iter(terms.iter().map(|term| (term + SHIFT).to_bits() as u32));
        let is_exact =
            |all, (&term, &count): (&f64, &u32)| all & (count as i32 > 0) & (f64::from(count as i32) == term);
        let total: u64 = counts.iter().map(|&count| u64::from(count)).sum();
        (terms.iter().zip(&counts).fold(true, is_exact) && total <= i32::MAX as u64).then_some(counts)
    })
}

/// Has `finish` add the groups and totals of each key, given its outer rows in each body.
#[inline(always)]
fn by_key<T>(
    bodies: &[Matches],
    limits: &Limits,
    mut finish: impl FnMut(&[Range<usize>], &mut Totals<T>) -> Result<()>,
) -> Result<Totals<T>> {
    let mut result = Totals { keys: Vec::new(), groups: Vec::new(), totals: Vec::new() };
    let (mut outer, lease) = (vec![0..0; bodies.len()], limits.empty_lease());
    while let Some(&key) = bodies.iter().zip(&outer).filter_map(|(body, rows)| body.keys.get(rows.end)).min()
    {
        for (body, rows) in bodies.iter().zip(&mut outer) {
            *rows = rows.end..rows.end + body.keys[rows.end..].iter().take_while(|&&own| own == key).count();
        }
        finish(&outer, &mut result)?;
        result.keys.resize(result.groups.len(), key);
        lease.cover(result.keys.capacity() * 4 * size_of::<u64>())?;
    }
    Ok(result)
}

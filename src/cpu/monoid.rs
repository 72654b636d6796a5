//! Sums, minima and maxima of the numeric types, as types that inner loops are compiled for.

use crate::error::{Error, Result};
use crate::kernel::sum;
use crate::storage::{Buffer, Column, Number};

/// A fold whose totals may be combined in any order.
pub(super) trait Monoid: 'static {
    type Item: Number;
    /// Wide enough that integers cannot overflow on the way, nor floats lose their accuracy.
    type Total: Copy + PartialOrd + Send + Sync;

    /// The item that changes no total.
    const NEUTRAL: Self::Item;

    /// Whether [`scale`](Self::scale) applies.
    const SCALES: bool = false;
    /// Whether a total is no wider than its items, and rounds.
    const LOSES: bool = false;

    fn lift(item: Self::Item) -> Self::Total;

    fn combine(a: Self::Total, b: Self::Total) -> Self::Total;

    /// `None` if the total overflows the item's type.
    fn narrow(total: Self::Total) -> Option<Self::Item>;

    /// The total of `count` copies of an item, where `count` is not zero.
    fn repeat(item: Self::Item, count: usize) -> Self::Total;

    /// An item times a factor, for sums of floats only, where that cannot fail and zero is neutral.
    #[inline(always)]
    fn scale(_item: Self::Item, _factor: Self::Item) -> Option<Self::Item> {
        None
    }

    /// Combines a term into a total. If that [`LOSES`](Self::LOSES) anything, `lost` gains it.
    #[inline(always)]
    fn add_exactly(total: &mut Self::Total, _lost: &mut Self::Total, term: Self::Total) {
        *total = Self::combine(*total, term);
    }

    #[inline(always)]
    fn with_lost(total: Self::Total, _lost: Self::Total) -> Self::Total {
        total
    }

    #[inline(always)]
    fn identity() -> Self::Total {
        Self::lift(Self::NEUTRAL)
    }

    /// The total of a few dozen items at most.
    #[inline(always)]
    fn few<const COUNT: usize>(item: impl Fn(usize) -> Self::Item) -> Self::Total {
        interleaved::<COUNT, _>(|index| Self::lift(item(index)), Self::combine)
    }

    /// The total of any number of items, in lanes that the compiler can vectorise.
    #[inline(always)]
    fn fold(items: &[Self::Item]) -> Self::Total {
        const LANES: usize = 8;
        let add = |total, &item| Self::combine(total, Self::lift(item));
        let (groups, rest) = items.as_chunks::<LANES>();
        let rest = rest.iter().fold(Self::identity(), add);
        if groups.is_empty() {
            return rest;
        }
        let mut lanes = [Self::identity(); LANES];
        for group in groups {
            lanes.iter_mut().zip(group).for_each(|(lane, item)| *lane = add(*lane, item));
        }
        Self::combine(rest, interleaved::<LANES, _>(|lane| lanes[lane], Self::combine))
    }

    /// The items, with neutral ones in place of those that are not selected.
    #[inline(always)]
    fn neutralized(items: &[Self::Item], selected: &[bool]) -> Vec<Self::Item> {
        let mut kept = items.to_vec();
        for (item, &selected) in kept.iter_mut().zip(selected) {
            *item = if selected { *item } else { Self::NEUTRAL };
        }
        kept
    }
}

/// Folds in four independent chains, so that each step need not wait for the last.
#[inline(always)]
fn interleaved<const COUNT: usize, T: Copy>(item: impl Fn(usize) -> T, combine: impl Fn(T, T) -> T) -> T {
    let chain = |first: usize| {
        let mut total = item(first);
        for step in 1..(COUNT - first).div_ceil(4) {
            total = combine(total, item(first + 4 * step));
        }
        total
    };
    match COUNT {
        1 => chain(0),
        2 => combine(chain(0), chain(1)),
        3 => combine(combine(chain(0), chain(1)), chain(2)),
        _ => combine(combine(chain(0), chain(1)), combine(chain(2), chain(3))),
    }
}

pub(super) struct Sum<T>(T);
pub(super) struct Min<T>(T);
pub(super) struct Max<T>(T);

macro_rules! sum {
    ($item:ty, $wide:ty, |$total:ident| $narrow:expr $(, $more:item)*) => {
        impl Monoid for Sum<$item> {
            type Item = $item;
            type Total = $wide;

            const NEUTRAL: $item = 0 as $item;

            #[inline(always)]
            fn lift(item: $item) -> Self::Total {
                item.into()
            }

            #[inline(always)]
            fn combine(a: Self::Total, b: Self::Total) -> Self::Total {
                a + b
            }

            #[inline(always)]
            fn narrow($total: $wide) -> Option<$item> {
                $narrow
            }

            #[inline(always)]
            fn repeat(item: $item, count: usize) -> Self::Total {
                Self::lift(item) * count as $wide
            }

            $($more)*
        }
    };
}

// An integer total has room for 2^32 items.
sum!(i32, i64, |total| total.try_into().ok());
sum!(i64, i128, |total| total.try_into().ok());
sum!(
    f64,
    f64,
    |total| Some(total),
    const SCALES: bool = true;,
    const LOSES: bool = true;,
    #[inline(always)]
    fn add_exactly(total: &mut f64, lost: &mut f64, term: f64) {
        sum::add_exactly(total, lost, term);
    },
    #[inline(always)]
    fn with_lost(total: f64, lost: f64) -> f64 {
        sum::with_lost(total, lost)
    },
    #[inline(always)]
    fn scale(item: f64, factor: f64) -> Option<f64> {
        Some(item * factor)
    }
);
sum!(
    f32,
    f64,
    |total| Some(total as f32),
    const SCALES: bool = true;,
    #[inline(always)]
    fn scale(item: f32, factor: f32) -> Option<f32> {
        Some(item * factor)
    },
    /// So few roundings stay within 1e-6, and save a conversion for each item.
    #[inline(always)]
    fn few<const COUNT: usize>(item: impl Fn(usize) -> f32) -> f64 {
        interleaved::<COUNT, _>(item, |a, b| a + b).into()
    }
);

/// A sum of numbers that are held as their logarithms.
pub(super) struct LogSum;

impl Monoid for LogSum {
    type Item = f64;
    type Total = sum::Scaled;
    const NEUTRAL: f64 = f64::NEG_INFINITY;

    fn lift(item: f64) -> sum::Scaled {
        Self::repeat(item, 1)
    }

    fn combine(a: sum::Scaled, b: sum::Scaled) -> sum::Scaled {
        a.plus(b)
    }

    fn narrow(total: sum::Scaled) -> Option<f64> {
        Some(total.log())
    }

    fn repeat(item: f64, count: usize) -> sum::Scaled {
        sum::Scaled { exponent: item, factor: count as f64 }
    }

    fn fold(items: &[f64]) -> sum::Scaled {
        sum::Scaled::total(items)
    }
}

macro_rules! extreme {
    ($monoid:ident, $($item:ty = $neutral:expr),+; |$a:ident, $b:ident| $second_wins:expr) => {$(
        impl Monoid for $monoid<$item> {
            type Item = $item;
            type Total = $item;

            const NEUTRAL: $item = $neutral;

            #[inline(always)]
            fn lift(item: $item) -> $item {
                item
            }

            #[inline(always)]
            fn combine($a: $item, $b: $item) -> $item {
                if $second_wins { $b } else { $a }
            }

            #[inline(always)]
            fn narrow(total: $item) -> Option<$item> {
                Some(total)
            }

            #[inline(always)]
            fn repeat(item: $item, _: usize) -> $item {
                item
            }
        }
    )+};
}

extreme!(Min, i32 = i32::MAX, i64 = i64::MAX; |a, b| b < a);
extreme!(Max, i32 = i32::MIN, i64 = i64::MIN; |a, b| b > a);
// NaN loses to every number.
extreme!(Min, f32 = f32::NAN, f64 = f64::NAN; |a, b| (b < a) | a.is_nan());
extreme!(Max, f32 = f32::NAN, f64 = f64::NAN; |a, b| (b > a) | a.is_nan());

/// Runs `$body` with `$monoid` naming the [`Monoid`] of a fold on a numeric type, and
/// `$otherwise` for any other fold or type.
macro_rules! with_monoid {
    ($fold:expr, $ty:expr, $monoid:ident => $body:expr, _ => $otherwise:expr $(,)?) => {
        $crate::storage::with_number!(
            $ty,
            Item => match $fold {
                $crate::plan::Fold::Sum => {
                    type $monoid = $crate::cpu::monoid::Sum<Item>;
                    $body
                }
                $crate::plan::Fold::Best { extreme: $crate::plan::Extreme::Min, .. } => {
                    type $monoid = $crate::cpu::monoid::Min<Item>;
                    $body
                }
                $crate::plan::Fold::Best { extreme: $crate::plan::Extreme::Max, .. } => {
                    type $monoid = $crate::cpu::monoid::Max<Item>;
                    $body
                }
                _ => $otherwise,
            },
            _ => $otherwise,
        )
    };
}

pub(super) use with_monoid;

/// A column's numbers, decoded if they are vertex ids.
pub(super) fn numbers<T: Number>(column: &Column) -> Result<Buffer<T>> {
    let mistyped = || Error::internal(format!("a kernel met a {} column of the wrong type", column.ty()));
    T::items(&column.decoded()).cloned().ok_or_else(mistyped)
}

//! The inner loops of a [`Chain`](super::chain::Chain).

use std::hint::select_unpredictable;

use crate::storage::{Buffer, Number};

/// What a link does with an item and an operand. A tie matters only to the sign of a zero.
#[derive(Clone, Copy)]
pub(super) enum Action {
    Set,
    Add,
    Subtract,
    SubtractFrom,
    Multiply,
    Divide,
    Raise,
    RaiseOrTie,
    Lower,
    LowerOrTie,
}

/// A link's columns for some rows.
pub(super) struct Loaded<Operands> {
    pub action: Action,
    pub operands: Operands,
    /// `None` if it applies to all of them.
    pub applies: Option<Buffer<bool>>,
}

pub(super) trait Word: Number {
    /// Whether it is the better minimum. NaN loses to every number.
    fn is_below(self, other: Self) -> bool;

    /// Whether it is the better maximum.
    fn is_above(self, other: Self) -> bool;

    /// The result, and whether it overflowed.
    fn apply(self, action: Action, operand: Self) -> (Self, bool);
}

impl Word for i64 {
    #[inline(always)]
    fn is_below(self, other: Self) -> bool {
        self < other
    }

    #[inline(always)]
    fn is_above(self, other: Self) -> bool {
        self > other
    }

    #[inline(always)]
    fn apply(self, action: Action, operand: Self) -> (Self, bool) {
        match action {
            Action::Set => (operand, false),
            Action::Add => self.overflowing_add(operand),
            Action::Subtract => self.overflowing_sub(operand),
            Action::SubtractFrom => operand.overflowing_sub(self),
            Action::Multiply => self.overflowing_mul(operand),
            Action::Divide => self.checked_div(operand).map_or((0, true), |quotient| (quotient, false)),
            Action::Raise | Action::RaiseOrTie => (self.max(operand), false),
            Action::Lower | Action::LowerOrTie => (self.min(operand), false),
        }
    }
}

impl Word for f64 {
    #[inline(always)]
    fn is_below(self, other: Self) -> bool {
        !(self >= other || self.is_nan())
    }

    #[inline(always)]
    fn is_above(self, other: Self) -> bool {
        !(self <= other || self.is_nan())
    }

    #[inline(always)]
    fn apply(self, action: Action, operand: Self) -> (Self, bool) {
        let result = match action {
            Action::Set => operand,
            Action::Add => self + operand,
            Action::Subtract => self - operand,
            Action::SubtractFrom => operand - self,
            Action::Multiply => self * operand,
            Action::Divide => self / operand,
            Action::Raise if operand.is_above(self) => operand,
            Action::RaiseOrTie if !self.is_above(operand) => operand,
            Action::Lower if operand.is_below(self) => operand,
            Action::LowerOrTie if !self.is_below(operand) => operand,
            Action::Raise | Action::RaiseOrTie | Action::Lower | Action::LowerOrTie => self,
        };
        (result, false)
    }
}

/// As plain slices, so that a loop need not reload them.
#[derive(Clone, Copy)]
struct View<'a, T> {
    action: Action,
    operands: &'a [T],
    applies: Option<&'a [bool]>,
}

impl<'a, T: Word> View<'a, T> {
    fn of(link: &'a Loaded<Buffer<T>>) -> Self {
        Self { action: link.action, operands: &link.operands, applies: link.applies.as_deref() }
    }

    #[inline(always)]
    fn step(&self, item: T, row: usize, overflowed: &mut bool) -> T {
        let (next, failed) = item.apply(self.action, self.operands[row]);
        let Some(applies) = self.applies else {
            *overflowed |= failed;
            return next;
        };
        *overflowed |= failed & applies[row];
        select_unpredictable(applies[row], next, item)
    }
}

/// A loop over rows, which is compiled for each of a few short forms of chain.
pub(super) trait Rows<T: Word>: Sized {
    /// `step` takes an item through the chain at a row.
    fn run(self, step: impl FnMut(T, usize) -> T) -> Vec<T>;

    /// The same for a chain that only takes each operand which the item yields to.
    fn keep_best(self, operands: &[T], yields_to: impl Fn(T, T) -> bool) -> Vec<T> {
        self.run(|item, row| if yields_to(item, operands[row]) { operands[row] } else { item })
    }
}

/// Gives an item before each row, and after the last.
pub(super) struct OneGroup<T> {
    pub first: T,
    pub rows: usize,
}

/// Updates the item of each row's group, and gives the items that the rows met.
pub(super) struct ManyGroups<'a, T> {
    pub items: &'a mut [T],
    pub groups: &'a [u32],
}

impl<T: Word> Rows<T> for OneGroup<T> {
    #[inline(always)]
    fn run(self, mut step: impl FnMut(T, usize) -> T) -> Vec<T> {
        let (mut history, mut item) = (vec![self.first; self.rows + 1], self.first);
        for (row, after) in history[1..].iter_mut().enumerate() {
            item = step(item, row);
            *after = item;
        }
        history
    }

    /// An extreme seldom changes, and in a search for the next change no row waits for the last.
    fn keep_best(self, operands: &[T], yields_to: impl Fn(T, T) -> bool) -> Vec<T> {
        let (mut history, mut item) = (Vec::with_capacity(self.rows + 1), self.first);
        while let Some(passed) = operands[history.len()..].iter().position(|&next| yields_to(item, next)) {
            let row = history.len() + passed;
            history.resize(row + 1, item);
            item = operands[row];
        }
        history.resize(self.rows + 1, item);
        history
    }
}

impl<T: Word> Rows<T> for ManyGroups<'_, T> {
    #[inline(always)]
    fn run(self, mut step: impl FnMut(T, usize) -> T) -> Vec<T> {
        let mut met = vec![T::default(); self.groups.len()];
        for (row, (met, &group)) in met.iter_mut().zip(self.groups).enumerate() {
            let item = &mut self.items[group as usize];
            *met = *item;
            *item = step(*item, row);
        }
        met
    }
}

/// What `rows` gives, or `None` if an item overflows.
pub(super) fn follow<T: Word>(links: &[Loaded<Buffer<T>>], rows: impl Rows<T>) -> Option<Vec<T>> {
    #[inline(always)]
    fn through<T: Word>(links: &[View<T>], rows: impl Rows<T>) -> Option<Vec<T>> {
        let mut overflowed = false;
        let items = rows.run(
            #[inline(always)]
            |mut item, row| {
                for link in links {
                    item = link.step(item, row, &mut overflowed);
                }
                item
            },
        );
        (!overflowed).then_some(items)
    }
    use Action::*;
    let views: Vec<View<T>> = links.iter().map(View::of).collect();
    // Short chains get loops of their own, in which more is known to the compiler.
    match views[..] {
        [] => through(&[], rows),
        [only @ View { action: Add, applies: None, .. }] => through(&[only], rows),
        [View { action: Raise, operands, applies: None }] => {
            Some(rows.keep_best(operands, |item, next| next.is_above(item)))
        }
        [View { action: Lower, operands, applies: None }] => {
            Some(rows.keep_best(operands, |item, next| next.is_below(item)))
        }
        [only @ View { action: Set, applies: Some(_), .. }] => through(&[only], rows),
        [only] => through(&[only], rows),
        [first, second] => through(&[first, second], rows),
        _ => through(&views, rows),
    }
}

//! Expressions compiled to nested closures, which compute one row at a time.
//!
//! A closure only reports that a row fails. The batch evaluator then runs it again, and words the error.

use bytemuck::{Pod, cast};

use crate::plan::{Expr, Function};
use crate::storage::{Strings, Type};

/// The columns that closures read, each in a slot of `stride` words. The state's items come first.
pub(super) struct Frame {
    pub words: Vec<u64>,
    pub stride: usize,
    /// A text is held as its position here.
    pub texts: Strings,
}

/// Where each row finds the state that it updates.
pub(super) enum States<'a> {
    /// The row before left it in the frame.
    Running,
    /// The group of each row, and for each item a word for each group.
    Grouped(&'a [u32], Vec<&'a mut [u64]>),
}

impl Frame {
    #[inline(always)]
    fn load<T: Pod>(&self, slot: usize, row: usize) -> Option<T> {
        self.words.get(slot * self.stride + row).copied().map(cast)
    }

    /// Updates `items` items at each row, leaving in their slots the values that the row read.
    #[inline(always)]
    pub fn advance(
        &mut self,
        states: States,
        items: usize,
        next: impl Fn(usize, &Self, usize) -> Option<u64>,
    ) -> Option<()> {
        let stride = self.stride;
        let States::Grouped(groups, mut states) = states else {
            for row in 0..stride - 1 {
                for item in 0..items {
                    self.words[item * stride + row + 1] = next(item, self, row)?;
                }
            }
            return Some(());
        };
        for (row, &group) in groups.iter().enumerate() {
            (0..items).for_each(|item| self.words[item * stride + row] = states[item][group as usize]);
            for (item, state) in states[..items].iter_mut().enumerate() {
                state[group as usize] = next(item, self, row)?;
            }
        }
        Some(())
    }
}

pub(super) trait Closure<T>: Sync {
    fn call(&self, frame: &Frame, row: usize) -> Option<T>;

    /// [`Frame::advance`] for a lone item, with this closure inlined into the loop.
    fn advance(&self, frame: &mut Frame, states: States) -> Option<()>;
}

impl<T: Pod, F: Fn(&Frame, usize) -> Option<T> + Sync> Closure<T> for F {
    fn call(&self, frame: &Frame, row: usize) -> Option<T> {
        self(frame, row)
    }

    fn advance(&self, frame: &mut Frame, states: States) -> Option<()> {
        frame.advance(states, 1, |_, frame, row| self(frame, row).map(cast))
    }
}

/// A compiled expression. Doubles have a type of their own, so that they stay in float registers.
pub(super) enum Code<T> {
    Load(usize),
    Call(Box<dyn Closure<T>>),
}

impl<T: Pod> Code<T> {
    pub fn of(closure: impl Fn(&Frame, usize) -> Option<T> + Sync + 'static) -> Self {
        Self::Call(Box::new(closure))
    }

    #[inline(always)]
    pub fn run(&self, frame: &Frame, row: usize) -> Option<T> {
        match self {
            Self::Load(slot) => frame.load(*slot, row),
            Self::Call(closure) => closure.call(frame, row),
        }
    }
}

/// What a closure computes on: `f64` for doubles, and `i64` for longs, truth values and texts.
pub(super) trait Word: Pod {
    const TYPES: &[Type];

    /// `None` if the function has no closure.
    fn call(compiler: &mut Compiler, function: &Function, arguments: &[Expr]) -> Option<Code<Self>>;
}

pub(super) struct Compiler<'a> {
    /// The variables that change from row to row, ascending.
    pub state: &'a [usize],
    /// What reads none of them. Each is evaluated in a batch, into a slot after the state's.
    pub inputs: Vec<Expr>,
    /// Within a branch, what can fail is better computed only for the rows that reach it.
    pub is_in_branch: bool,
}

impl Compiler<'_> {
    pub fn compile<T: Word>(&mut self, expr: &Expr) -> Option<Code<T>> {
        T::TYPES.contains(&expr.ty()).then_some(())?;
        let slot_of = |variable: usize| self.state.binary_search(&variable).ok();
        if let Some(slot) = expr.as_variable().and_then(slot_of) {
            return Some(Code::Load(slot));
        } else if expr.variables().into_iter().any(|variable| slot_of(variable).is_some()) {
            return self.call(expr);
        }
        let on_demand = (self.is_in_branch && expr.can_fail()).then(|| self.call(expr)).flatten();
        on_demand.or_else(|| {
            self.inputs.push(expr.clone());
            Some(Code::Load(self.state.len() + self.inputs.len() - 1))
        })
    }

    fn call<T: Word>(&mut self, expr: &Expr) -> Option<Code<T>> {
        use Function::*;
        match expr.as_call()? {
            (If, [condition, yes, no]) => self.branch(condition, yes, no),
            (And, [a, b]) => self.branch(a, b, &Expr::Constant(false.into())),
            (Or, [a, b]) => self.branch(a, &Expr::Constant(true.into()), b),
            (function @ (Least | Greatest), [first @ .., last]) if first.len() > 1 => {
                let first = Expr::call(function.clone(), first.to_vec(), expr.ty(), None);
                T::call(self, function, &[first, last.clone()])
            }
            (function, arguments) => T::call(self, function, arguments),
        }
    }

    fn branch<T: Word>(&mut self, condition: &Expr, yes: &Expr, no: &Expr) -> Option<Code<T>> {
        let condition = self.compile::<i64>(condition)?;
        let outer = std::mem::replace(&mut self.is_in_branch, true);
        let (yes, no) = (self.compile::<T>(yes)?, self.compile::<T>(no)?);
        self.is_in_branch = outer;
        Some(Code::of(move |frame, row| {
            if condition.run(frame, row)? != 0 { &yes } else { &no }.run(frame, row)
        }))
    }

    pub fn unary<A: Word, T: Word>(
        &mut self,
        arguments: &[Expr],
        apply: impl Fn(A) -> Option<T> + Sync + 'static,
    ) -> Option<Code<T>> {
        let [a] = arguments else { return None };
        let a = self.compile(a)?;
        Some(Code::of(move |frame, row| apply(a.run(frame, row)?)))
    }

    pub fn binary<A: Word, T: Word>(
        &mut self,
        arguments: &[Expr],
        apply: impl Fn(A, A) -> Option<T> + Sync + 'static,
    ) -> Option<Code<T>> {
        let [a, b] = arguments else { return None };
        Some(match (self.compile(a)?, self.compile(b)?) {
            // A closure that calls no other needs no stack frame.
            (Code::Load(a), Code::Load(b)) => {
                Code::of(move |frame, row| apply(frame.load(a, row)?, frame.load(b, row)?))
            }
            (a, b) => Code::of(move |frame, row| apply(a.run(frame, row)?, b.run(frame, row)?)),
        })
    }
}

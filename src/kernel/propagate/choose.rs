//! The choice of a method, from the term's algebra and what is known of the graph and seeds.

use super::chain::{Chain, is_monotone_filter, without_casts};
use super::{Bounds, Buckets, Cycles, Depths, Interval, Method, Scale, WholeSums};
use crate::plan::{EdgeInput, Expr, Extreme, Function, Parent, Propagate};
use crate::storage::{Facts, Type, Value, with_number};

/// A bucket spans this many typical steps over the degree, so that about as many of a vertex's
/// edges stay inside it. More makes fewer rounds, and more vertices that are taken twice.
const EDGES_INSIDE_A_BUCKET: f64 = 2.0;

/// How finely values are sorted when they are copied from the edges, as in a widest path.
const BUCKETS_OVER_CLAMPS: f64 = 1024.0;

/// What is known of the recursion and the graph when the method is chosen.
pub(super) struct Evidence<'a> {
    pub propagate: &'a Propagate,
    pub bounds: &'a Bounds<'a>,
    pub facts: &'a Facts,
    pub vertices: usize,
    pub median_weight: f64,
    /// The vertex tables admit the same vertices at both ends of an edge.
    pub ends_alike: bool,
    /// Each input that is the same array at the source as another is at the target.
    pub twins: &'a [[EdgeInput; 2]],
}

/// What the choice needs of the seeds' values, or of their ranks if they are ids.
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct SeedValues {
    pub range: Interval,
    pub whole: bool,
    /// Their value, if all have the same one.
    pub shared: Option<Value>,
}

impl SeedValues {
    /// Of both sets of seeds together.
    pub fn merged(self, other: Self) -> Self {
        let shared = self.shared.filter(|value| Some(value) == other.shared.as_ref());
        Self { range: self.range.hull(other.range), whole: self.whole && other.whole, shared }
    }
}

impl Evidence<'_> {
    /// The method, if the seeds' values have no bearing on it.
    pub fn method_for_any_seeds(&self) -> Option<Method> {
        let Some(value) = &self.propagate.term.value else {
            let every_edge = Method::Frontier { synchronous: false, cycles: Cycles::Unknown };
            return Some(self.levels(None).unwrap_or(every_edge));
        };
        let joins_components =
            self.is_identity(value) && self.is_symmetric() && self.propagate.parent.is_none();
        joins_components.then_some(Method::UnionFind)
    }

    pub fn method(&self, seeds: &SeedValues) -> Method {
        let Propagate { term, extreme, .. } = self.propagate;
        let unproven = Method::Frontier { synchronous: true, cycles: Cycles::Unknown };
        let Some(value) = &term.value else { return unproven };
        let is_monotone = term.filter.iter().all(|filter| is_monotone_filter(filter, *extreme, self.bounds));
        let Some(chains) = Chain::branches(value, self.bounds) else {
            // The state only opens edges, as in a timetable. Their values are few, so any order ends.
            let reads_state = |expr: &Expr| self.bounds.is_read_by(expr, EdgeInput::State);
            let opens_edges = !reads_state(value) && term.filter.iter().any(reads_state) && is_monotone;
            let Interval { low, high } = self.bounds.of(value);
            let (width, step) = ((high - low) / BUCKETS_OVER_CLAMPS, (high - low) / 2.0);
            let buckets = Method::Buckets(Buckets { width, step, scale: Scale::Linear, whole_sums: None });
            return if opens_edges && width.is_normal() { buckets } else { unproven };
        };
        let never_improves =
            chains.iter().all(|chain| chain.never_improves(*extreme, seeds.range, self.bounds));
        let only = if let [only] = &chains[..] { Some(only) } else { None };
        // Levels are synchronous rounds, so their filter need not be monotone.
        let depths = only.and_then(|chain| self.depths(value, chain, seeds)).filter(|_| never_improves);
        if let Some(levels) = depths.and_then(|depths| self.levels(Some(depths))) {
            return levels;
        }
        if !is_monotone {
            return unproven;
        }
        if never_improves {
            let whole_sums = only.and_then(|chain| self.whole_sums(chain, seeds));
            return Method::Buckets(self.buckets(value, &chains[0], seeds, whole_sums));
        }
        let is_exact = |chain| adds_exactly(chain, seeds, self.bounds, self.vertices, self.facts);
        let cycles = match chains.iter().all(|chain| !chain.truncates && chain.only_shifts()) {
            true if chains.iter().all(is_exact) => Cycles::Diverge,
            true => Cycles::MayRound,
            false => Cycles::Unknown,
        };
        Method::Frontier { synchronous: false, cycles }
    }

    /// Whether values are only ever compared with one another, so that ranks can stand for them.
    pub fn only_compares(&self, value: &Expr) -> bool {
        let reads_state = |filter| self.bounds.is_read_by(filter, EdgeInput::State);
        self.is_identity(value) && !self.propagate.term.filter.iter().any(reads_state)
    }

    fn is_identity(&self, value: &Expr) -> bool {
        self.is_input(value, EdgeInput::State)
    }

    fn is_input(&self, expr: &Expr, input: EdgeInput) -> bool {
        expr.as_variable().is_some_and(|variable| self.propagate.term.inputs[variable] == input)
    }

    /// Whether an edge counts just when its reverse does.
    fn is_symmetric(&self) -> bool {
        let filter = &self.propagate.term.filter;
        (self.facts.symmetric || self.propagate.both_ways)
            && self.ends_alike
            && filter.iter().all(|filter| self.are_mirrored(filter, filter))
    }

    /// Whether `a` is on each edge what `b` is on its reverse.
    fn are_mirrored(&self, a: &Expr, b: &Expr) -> bool {
        use Function::*;
        let input = |expr: &Expr| Some(self.propagate.term.inputs[expr.as_variable()?]);
        match (input(a).zip(input(b)), a.as_call().zip(b.as_call())) {
            _ if a.ty() != b.ty() => false,
            (Some((EdgeInput::Weight, EdgeInput::Weight)), _) => true,
            (Some((a, b)), _) => {
                let mut pairs = self.twins.iter().chain([&[EdgeInput::SourceId, EdgeInput::TargetId]]);
                pairs.any(|pair| *pair == [a, b] || *pair == [b, a])
            }
            (_, Some(((function, own), (other, theirs))))
                if function == other && own.len() == theirs.len() =>
            {
                let agree = |(a, b)| self.are_mirrored(a, b);
                let commutes = matches!(function, Equal | NotEqual | Add | Multiply)
                    || matches!(function, And | Or) && !a.can_fail();
                own.iter().zip(theirs).all(agree)
                    || commutes && own.iter().zip(theirs.iter().rev()).all(agree)
            }
            _ => a == b && a.variables().is_empty(),
        }
    }

    /// A breadth-first search takes the first parent that it finds, so it cannot give the least.
    fn levels(&self, depths: Option<Depths>) -> Option<Method> {
        (self.propagate.parent != Some(Parent::Least)).then_some(Method::Levels(depths))
    }

    fn depths(&self, value: &Expr, chain: &Chain, seeds: &SeedValues) -> Option<Depths> {
        let first = seeds.shared.clone()?;
        let ty = first.ty();
        let shift = chain.shift(self.bounds);
        // Integers add alike in any width and order. Floats need one addition, in their own type.
        let adds_in_one_step = match value.as_call() {
            _ if ty.is_integer() => {
                chain.types.iter().all(|step| step.is_integer() && ty.widens_to(step)) && shift.fits(&ty)
            }
            Some((Function::Add | Function::Subtract, operands)) => {
                operands.iter().any(|operand| self.is_identity(operand))
            }
            _ => self.is_identity(value),
        };
        let step = with_number!(&ty, T => (shift.low as T).into(), _ => Value::Double(shift.low));
        let is_constant = chain.only_shifts() && shift.low == shift.high && shift.is_finite();
        (is_constant && adds_in_one_step).then_some(Depths { first, step })
    }

    fn whole_sums(&self, chain: &Chain, seeds: &SeedValues) -> Option<WholeSums> {
        let [link] = &chain.links[..] else { return None };
        let rounds_to_float = link.operand.contains(&|part| part.ty() == Type::Float);
        let limit = if chain.types.contains(&Type::Float) || rounds_to_float {
            1 << f32::MANTISSA_DIGITS
        } else {
            i32::MAX as u32
        };
        let is_in_range = |range: Interval| range.low >= 0.0 && range.high <= f64::from(limit);
        let is_exact = self.propagate.extreme == Extreme::Min
            && *link.function == Function::Add
            && self.is_input(without_casts(link.operand), EdgeInput::Weight)
            && (self.facts.whole_weights && is_in_range(Interval::of_weights(self.facts)))
            && (seeds.whole && is_in_range(seeds.range));
        is_exact.then_some(WholeSums { limit })
    }

    fn buckets(
        &self,
        value: &Expr,
        chain: &Chain,
        seeds: &SeedValues,
        whole_sums: Option<WholeSums>,
    ) -> Buckets {
        // Most edges start at hubs, so the mean degree alone would be too low.
        let mean_degree = self.facts.entries as f64 / self.vertices.max(1) as f64;
        let degree = (mean_degree * self.facts.max_degree as f64).sqrt().max(1.0);
        let width_for = |step: f64| step * EDGES_INSIDE_A_BUCKET / degree;
        // If most steps are zero, the others set the scale.
        let typical = |of: &dyn Fn(&Bounds) -> Interval, size: fn(f64) -> f64| {
            let at_median = self.bounds.with(EdgeInput::Weight, Interval::point(self.median_weight));
            let ranges = [of(&at_median), of(self.bounds)];
            let sizes = ranges.map(|range| size(range.low.midpoint(range.high)).abs());
            sizes.into_iter().find(|size| size.is_normal())
        };
        if chain.only_scales()
            && let Some(step) = typical(&|bounds| chain.factor(bounds), f64::log2)
        {
            return Buckets { width: width_for(step), step, scale: Scale::Logarithmic, whole_sums };
        }
        let spread = |range: Interval| Some(range.high - range.low).filter(|spread| spread.is_normal());
        let (width, step) = if let Some(step) = typical(&|bounds| chain.shift(bounds), std::convert::identity)
        {
            (width_for(step), step)
        } else if let Some(spread) = chain.links.iter().find_map(|link| spread(self.bounds.of(link.operand)))
        {
            (spread / BUCKETS_OVER_CLAMPS, spread / 2.0)
        } else {
            (spread(seeds.range).map_or(1.0, |spread| spread / self.vertices as f64), 0.0)
        };
        let width = if value.ty().is_float() && whole_sums.is_none() { width } else { width.max(1.0) };
        Buckets { width, step, scale: Scale::Linear, whole_sums }
    }
}

/// Whether no sum along a path without a cycle is rounded.
pub(super) fn adds_exactly(
    chain: &Chain,
    seeds: &SeedValues,
    bounds: &Bounds,
    vertices: usize,
    facts: &Facts,
) -> bool {
    if !chain.types.iter().any(Type::is_float) {
        return true;
    }
    let digits = if chain.types.contains(&Type::Float) { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
    let is_whole = |operand: &Expr| match without_casts(operand) {
        Expr::Constant(value) => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        Expr::Variable(input, _) if bounds.term.inputs[*input] == EdgeInput::Weight => facts.whole_weights,
        operand => operand.ty().is_integer(),
    };
    seeds.whole
        && chain.links.iter().all(|link| is_whole(link.operand))
        && seeds.range.magnitude() + chain.magnitude(bounds) * vertices as f64 <= (1u64 << digits) as f64
}

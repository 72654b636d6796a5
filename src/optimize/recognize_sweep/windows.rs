//! The plan that sweeps a [`Split`] body.

use super::{Bound, Split};
use crate::optimize::attributes::Attributes;
use crate::optimize::query::{Atom, Clause, Query};
use crate::plan::{Expr, Extreme, Fold, Function, Measure, Op, Plan, Probes, Reduction, Step, Window};
use crate::storage::position_or_push;

impl Bound {
    fn holds(&self, of_probe: Expr, of_build: Expr) -> Clause {
        let function = if self.is_strict { Function::Less } else { Function::LessOrEqual };
        let sides = if self.is_upper { [of_build, of_probe] } else { [of_probe, of_build] };
        Step::Filter(Expr::condition(function, sides)).into()
    }

    /// The rows of a half that can meet the bound, given its `side` of it. NaN cannot.
    fn comparable(half: &Query, side: &Expr) -> Query {
        let mut half = half.clone();
        half.clauses.extend(side.ty().is_float().then(|| Step::Filter(side.is_ordered()).into()));
        half
    }

    /// The extreme of the build operand that is likeliest to pass.
    fn best_operand(&self) -> Fold {
        Fold::best(if self.is_upper { Extreme::Min } else { Extreme::Max })
    }
}

impl Split {
    /// Rows that `reduction` folds to the same result as the body's. If `is_reduced`, each has all
    /// the terms of its key. If `is_alone` too, nothing is added to them.
    pub fn sweep(
        mut self,
        reduction: &Reduction,
        is_reduced: bool,
        is_alone: bool,
        attributes: &Attributes,
    ) -> Option<Plan> {
        let is_constant = |term: &Expr| matches!(term, Expr::Constant(_));
        let build_can_fail =
            self.build.exprs().chain(self.bounds.iter().map(|bound| &bound.of_build)).any(Expr::can_fail);
        let (mut carried, mut terms, mut folds) =
            (self.probe.output.clone(), self.build.output.clone(), reduction.folds.clone());
        match &self.bounds[..] {
            [_] if is_reduced || !self.may_cancel(reduction) => {}
            // Whether any build row passes a second bound is a question about the best of them.
            [_, second] if reduction.is_idempotent() && terms.iter().all(is_constant) && !build_can_fail => {
                carried.push(second.of_probe.clone());
                (terms, folds) = (vec![second.of_build.clone()], vec![second.best_operand()]);
            }
            _ => return None,
        }
        // Unless the bound is strict, a row that is its own partner has everything computed for it.
        let mirrored =
            (!build_can_fail || !self.bounds[0].is_strict).then(|| self.mirrored(&terms)).flatten();
        let rounds =
            |(fold, first): (&Fold, usize)| fold.rounds(&self.build.output[first - reduction.keys].ty());
        let with_remainders = !(is_reduced && is_alone) && reduction.placed_folds().any(rounds);
        let running = |probes| Measure::Running { folds, probes, with_remainders };
        let (window, places) = match mirrored {
            Some(terms) => {
                let measure = running(Probes::All { with_ties: !self.bounds[0].is_strict });
                self.window_on_one_table(&carried, terms, measure, attributes)
            }
            None => {
                if self.bounds[0].of_probe.can_fail() {
                    self.semijoin_probe_side(attributes)?;
                }
                if build_can_fail {
                    self.semijoin_build_side(attributes);
                }
                self.window_on_both_halves(&carried, &terms, running(Probes::Marked), attributes)
            }
        };
        let mut answers = Query::reading(&window);
        let columns = std::mem::take(&mut answers.output);
        let carried: Vec<Expr> = places.into_iter().map(|place| columns[place].clone()).collect();
        let mut folded = &columns[columns.len() - terms.len()..];
        if let Some(second) = self.bounds.get(1) {
            answers.clauses.push(second.holds(carried[reduction.keys].clone(), folded[0].clone()));
            folded = &self.build.output;
        }
        answers.output = [&carried[..reduction.keys], folded].concat();
        Some(answers.into_plan(attributes))
    }

    /// `terms` in the probe side's variables, if the halves are one whole table and compare like with like.
    fn mirrored(&self, terms: &[Expr]) -> Option<Vec<Expr>> {
        let ([probe_atom], [build_atom]) = (&self.probe.atoms[..], &self.build.atoms[..]) else {
            return None;
        };
        let is_whole = |half: &Query| Query { output: Vec::new(), ..half.clone() }.as_projection().is_some();
        let mirror = |of_build: &Expr| {
            let column = |variable| build_atom.variables.iter().position(|&other| other == variable);
            of_build.renumber(|variable| probe_atom.variables[column(variable).unwrap_or_default()])
        };
        let Bound { of_probe, of_build, .. } = &self.bounds[0];
        let fits = probe_atom.input == build_atom.input
            && is_whole(&self.probe)
            && is_whole(&self.build)
            && self.equal.iter().all(|[of_probe, of_build]| *of_probe == mirror(of_build))
            && *of_probe == mirror(of_build);
        fits.then(|| terms.iter().map(mirror).collect())
    }

    /// The window, and its column for each of `carried`.
    fn window_on_one_table(
        &self,
        carried: &[Expr],
        terms: Vec<Expr>,
        measure: Measure,
        attributes: &Attributes,
    ) -> (Plan, Vec<usize>) {
        let (bound, segment) = (&self.bounds[0], self.equal.len());
        let mut output: Vec<Expr> =
            self.equal.iter().map(|[of_probe, _]| of_probe).chain([&bound.of_probe]).cloned().collect();
        let places = carried.iter().map(|value| position_or_push(&mut output, value.clone())).collect();
        let rows =
            Query { output: [output, terms].concat(), ..Bound::comparable(&self.probe, &bound.of_probe) }
                .into_plan(attributes);
        let (window, schema) =
            (Window { segment, order: vec![(segment, !bound.is_upper)], measure }, rows.schema.clone());
        (Plan::new(Op::Window(window), vec![rows], schema), places)
    }

    /// The same, over the rows of both halves.
    fn window_on_both_halves(
        &self,
        carried: &[Expr],
        terms: &[Expr],
        measure: Measure,
        attributes: &Attributes,
    ) -> (Plan, Vec<usize>) {
        let (bound, segment) = (&self.bounds[0], self.equal.len());
        let blanks =
            |values: &[Expr]| values.iter().map(|value| Expr::blank(&value.ty())).collect::<Vec<_>>();
        let half = |query: &Query, is_probe: bool, time: &Expr, carried: Vec<Expr>, terms: Vec<Expr>| {
            let segment = self.equal.iter().map(|sides| sides[usize::from(!is_probe)].clone()).collect();
            let output =
                [segment, vec![time.clone()], carried, vec![Expr::Constant(is_probe.into())], terms].concat();
            Query { output, ..Bound::comparable(query, time) }.into_plan(attributes)
        };
        let halves = vec![
            half(&self.build, false, &bound.of_build, blanks(carried), terms.to_vec()),
            half(&self.probe, true, &bound.of_probe, carried.to_vec(), blanks(terms)),
        ];
        let (schema, mark) = (halves[0].schema.clone(), segment + 1 + carried.len());
        let order = vec![(segment, !bound.is_upper), (mark, bound.is_strict)];
        let window = Window { segment, order, measure };
        (
            Plan::new(Op::Window(window), vec![Plan::union(schema.clone(), halves)], schema),
            (segment + 1..mark).collect(),
        )
    }

    /// Whether terms may cancel, so that a key's total fits where a running sum overflows.
    fn may_cancel(&self, reduction: &Reduction) -> bool {
        let may_cancel = |(fold, first): (&Fold, usize)| {
            let term = &self.build.output[first - reduction.keys];
            fold.properties().is_invertible
                && fold.may_overflow(&term.ty())
                && !matches!(term, Expr::Constant(_))
        };
        reduction.placed_folds().any(may_cancel)
    }

    /// A semijoin that drops the probe rows with no partner, since the body never computes their bound.
    fn semijoin_probe_side(&mut self, attributes: &Attributes) -> Option<()> {
        let clauses = self.build.clauses[..self.bounds[0].place].to_vec();
        if clauses.iter().any(Clause::can_fail) {
            return None;
        }
        let output = self.equal.iter().map(|[_, of_build]| of_build.clone()).collect();
        let filled = Query { clauses, output, ..self.build.clone() }.into_plan(attributes).distinct();
        join(&mut self.probe, filled, self.equal.iter().map(|[of_probe, _]| of_probe));
        Some(())
    }

    /// A semijoin that drops the build rows which pass no probe row's bound, since the body never computes those.
    fn semijoin_build_side(&mut self, attributes: &Attributes) {
        let bound = &self.bounds[0];
        let output =
            self.equal.iter().map(|[of_probe, _]| of_probe).chain([&bound.of_probe]).cloned().collect();
        let folds = vec![Fold::best(if bound.is_upper { Extreme::Max } else { Extreme::Min })];
        let operands = Query { output, ..self.probe.clone() }.into_plan(attributes);
        let loosest = operands.reduce(Reduction { keys: self.equal.len(), folds });
        let columns = join(&mut self.build, loosest, self.equal.iter().map(|[_, of_build]| of_build));
        let passes = bound.holds(columns[self.equal.len()].clone(), bound.of_build.clone());
        self.build.clauses.insert(self.equal.len() + bound.place, passes);
    }
}

/// Adds an atom, and first among the clauses one for each of its leading columns, which equal `keys`.
/// Gives its columns.
fn join<'a>(half: &mut Query, input: Plan, keys: impl Iterator<Item = &'a Expr>) -> Vec<Expr> {
    let variables: Vec<usize> = input.schema.iter().map(|ty| half.new_variable(ty.clone())).collect();
    let columns: Vec<Expr> = variables.iter().map(|&variable| half.variable(variable)).collect();
    let same =
        |(key, column): (&Expr, &Expr)| Expr::condition(Function::Equal, [key.clone(), column.clone()]);
    half.clauses.splice(0..0, keys.zip(&columns).map(|sides| Step::Filter(same(sides)).into()));
    half.atoms.push(Atom { input, variables });
    columns
}

//! Implicit grouping: beside an aggregate, every other output is a key.
//!
//! The folds are one reduction, and any other aggregate is a relation of its own. These parts
//! have the keys as their first columns, and are joined on them.

use indexmap::IndexSet;

use super::Lowering;
use super::aggregate::{Aggregate, Method};
use super::body::{Body, Source, Stage};
use super::definition::Machine;
use super::query::Emitted;
use super::term::{choose, constant};
use crate::error::Result;
use crate::plan::{Accumulation, Expr, Fold, Function, Mean, Plan, Reduction, Select, Step};
use crate::storage::Type;
use crate::syntax::refuse;

/// Aggregates' results for each key.
struct Part {
    plan: Plan,
    results: Vec<usize>,
}

impl Lowering<'_> {
    /// The plan of a query with aggregates, and whether it is certain to have one row.
    pub(super) fn grouped(&self, mut body: Body, outputs: Vec<Emitted>) -> Result<(Plan, bool)> {
        let keys = keys_of(&body, &outputs);
        let is_total = outputs.iter().all(|output| body.reads_results(&output.value))
            && !body.sources.iter().any(|source| source.is_unboxed);
        let key_variable =
            |key: &Expr| key.as_variable().unwrap_or_else(|| body.new_variables([key.ty()]).start);
        let key_variables: Vec<usize> = keys.iter().map(key_variable).collect();
        let is_known = |variable: usize| {
            key_variables.contains(&variable) || body.is_result(variable) || is_constant(&body, variable)
        };
        let has_apply = body.stages.iter().any(|stage| matches!(stage, Stage::Apply { .. }));
        let after_grouping =
            |Emitted { value, span, .. }: Emitted| match keys.iter().position(|key| *key == value) {
                _ if has_apply => {
                    Err(refuse(&span, "a query cannot have an apply and an aggregate", "use two queries"))
                }
                Some(key) => Ok(body.variable(key_variables[key])),
                None if value.variables().into_iter().all(is_known) => Ok(value),
                None => {
                    let help = "make that column an output by itself, or move it inside the aggregate";
                    Err(refuse(&span, "beside its aggregate, this reads a column that is not a key", help))
                }
            };
        let output = outputs.into_iter().map(after_grouping).collect::<Result<_>>()?;

        let parts = self.parts(&body, keys, is_total).into_iter();
        let parts = parts.map(|Part { plan, results }| ([key_variables.clone(), results].concat(), plan));
        let constants = body.sources.iter().filter(|source| is_constant_row(source)).map(Source::atom);
        let (atoms, inputs) = parts.chain(constants).unzip();
        Ok((Plan::select(body.select(atoms, Vec::new(), output), inputs), is_total))
    }

    /// `is_total` asks for a row even if there is no match.
    fn parts(&self, body: &Body, keys: Vec<Expr>, is_total: bool) -> Vec<Part> {
        let width = keys.len();
        let arguments = body.aggregates.iter().flat_map(|(aggregate, _)| guarded_arguments(aggregate));
        let conditions =
            IndexSet::<_>::from_iter(body.aggregates.iter().filter_map(|(it, _)| it.only_where.clone()));
        let columns: Vec<Expr> =
            keys.into_iter().chain(arguments).chain(conditions.iter().cloned()).collect();
        let exprs = || columns.iter().chain(body.stages.iter().flat_map(Stage::exprs));
        let is_read =
            |source: &Source| exprs().flat_map(Expr::variables).any(|read| source.columns.contains(&read));
        let is_joined = |source: &Source| !is_constant_row(source) || is_read(source);
        let rows = self.matches(body, is_joined, columns.clone()).with_origin(self.origin.clone());
        let mut parts = self.parts_over(&rows, body, width, None, is_total);
        for (condition, column) in conditions.iter().zip(columns.len() - conditions.len()..) {
            let holds = rows.column(column);
            let [taken, skipped] =
                [holds.clone(), Expr::condition(Function::Not, [holds])].map(|it| rows.filter(it));
            for Part { plan, results } in self.parts_over(&taken, body, width, Some(condition), false) {
                let blanks = Vec::from_iter(plan.schema[width..].iter().map(Expr::blank));
                let plan =
                    if is_total { or_else(plan, blanks) } else { with_every_key(plan, &skipped, blanks) };
                parts.push(Part { plan, results });
            }
        }
        parts
    }

    /// Those of the aggregates with this condition. `rows` has `width` keys, and then all aggregates' arguments.
    fn parts_over(
        &self,
        rows: &Plan,
        body: &Body,
        width: usize,
        only_where: Option<&Expr>,
        is_total: bool,
    ) -> Vec<Part> {
        let (mut parts, mut next) = (Vec::new(), width);
        let mut folded: (Vec<Fold>, Vec<usize>, Vec<Expr>, Vec<usize>) = Default::default();
        for (aggregate, results) in &body.aggregates {
            let own = next..next + aggregate.arguments.len();
            next = own.end;
            if aggregate.only_where.as_ref() != only_where {
                continue;
            }
            let own_rows = || rows.project((0..width).chain(own.clone()));
            let plan = match &aggregate.method {
                Method::Fold(fold) => {
                    folded.extend([(fold.clone(), own.start, aggregate.if_empty[0].clone(), results.start)]);
                    continue;
                }
                Method::Variance => self.variance(&own_rows(), width),
                Method::Machines(machines) => {
                    machines.iter().fold(own_rows(), |rows, it| self.run(it, &rows, width))
                }
            };
            let plan = if is_total { or_else(plan, aggregate.if_empty.clone()) } else { plan };
            parts.push(Part { plan, results: results.clone().collect() });
        }
        let (folds, columns, if_empty, results) = folded;
        if !folds.is_empty() {
            let rows = rows.project((0..width).chain(columns));
            let plan = self.folds(rows, &Reduction { keys: width, folds }, is_total.then_some(if_empty));
            parts.insert(0, Part { plan, results });
        }
        parts
    }

    /// Reduces `rows`. If there are none, the result is `if_empty`.
    fn folds(&self, rows: Plan, reduction: &Reduction, if_empty: Option<Vec<Expr>>) -> Plan {
        let reduce = |rows: Plan| rows.reduce(reduction.clone()).with_origin(self.origin.clone());
        let Some(if_empty) = if_empty else { return reduce(rows) };
        match reduction.folds.iter().zip(&if_empty).all(|(fold, value)| fold.is_identity(value)) {
            true => reduce(Plan::union(rows.schema.clone(), vec![rows, Plan::row(if_empty)])),
            false => or_else(reduce(rows), if_empty),
        }
    }

    /// Finds each mean first: the mean square less the squared mean can lose every digit.
    fn variance(&self, rows: &Plan, keys: usize) -> Plan {
        let call = |function, left, right| Expr::call(function, vec![left, right], Type::Double, None);
        let means = |rows: &Plan| {
            let columns = rows.columns();
            let terms = rows.map([&columns[..keys], &Mean::terms(rows.column(keys))].concat());
            let sums =
                terms.reduce(Reduction { keys, folds: Mean::FOLDS.into() }).with_origin(self.origin.clone());
            sums.map([&columns[..keys], &[Mean::of(sums.column(keys), sums.column(keys + 1))]].concat())
        };
        let mut select = Select::over(&rows.schema, Vec::new(), rows.columns());
        let mean = select.new_variable(Type::Double);
        select.atoms.push((0..keys).chain([mean]).collect());
        select.output[keys] = call(
            Function::Pow,
            call(Function::Subtract, rows.column(keys), select.variable(mean)),
            constant(2.0),
        );
        means(&Plan::select(select, vec![rows.clone(), means(rows)]))
    }

    fn run(&self, machine: &Machine, rows: &Plan, keys: usize) -> Plan {
        let states = rows.accumulate(Accumulation { keys, ..machine.accumulation.clone() });
        let results = machine.results.iter().map(|result| result.renumber(|item| keys + item));
        let output = (0..keys).map(|key| states.column(key)).chain(results).collect();
        states.with_origin(self.origin.clone()).map(output)
    }
}

/// An unboxed relation of one row splits no group, so it is joined after the grouping instead.
/// The kernels then see the query's true keys.
fn is_constant_row(source: &Source) -> bool {
    source.is_unboxed && source.relation.is_single
}

fn is_constant(body: &Body, variable: usize) -> bool {
    body.sources.iter().any(|source| is_constant_row(source) && source.columns.contains(&variable))
}

/// The outputs with no aggregate, and the unboxed columns, less those that cannot vary.
fn keys_of(body: &Body, outputs: &[Emitted]) -> Vec<Expr> {
    let plain = outputs.iter().map(|output| output.value.clone()).filter(|value| !body.reads_results(value));
    let unboxed = body.sources.iter().filter(|source| source.is_unboxed);
    let mut keys: IndexSet<Expr> =
        plain.chain(body.values(unboxed.flat_map(|it| it.columns.clone()))).collect();
    keys.retain(|key| !key.variables().into_iter().all(|variable| is_constant(body, variable)));
    Vec::from_iter(keys)
}

/// An aggregate's arguments, none of which fails in a row that it skips.
fn guarded_arguments(aggregate: &Aggregate) -> impl Iterator<Item = Expr> {
    aggregate.arguments.iter().map(|value| match &aggregate.only_where {
        Some(condition) if value.can_fail() => {
            choose(condition.clone(), value.clone(), Expr::blank(&value.ty()))
        }
        _ => value.clone(),
    })
}

/// Adds to `results` a row of `blanks` for each key that only `rows` has.
fn with_every_key(results: Plan, rows: &Plan, blanks: Vec<Expr>) -> Plan {
    let keys = results.schema.len() - blanks.len();
    let is_new = Step::Absent((0..results.schema.len()).map(|at| (at < keys).then_some(at)).collect());
    let select = Select::over(&rows.schema, vec![is_new], [&rows.columns()[..keys], &blanks].concat());
    let added = Plan::select(select, vec![rows.clone(), results.clone()]).distinct();
    Plan::union(results.schema.clone(), vec![results, added])
}

/// The rows of `plan`, or if it has none, one row of `output`.
fn or_else(plan: Plan, output: Vec<Expr>) -> Plan {
    let steps = vec![Step::Absent(vec![None; plan.schema.len()])];
    let otherwise = Plan::select(Select { steps, output, ..Select::default() }, vec![plan.clone()]);
    Plan::union(plan.schema.clone(), vec![plan, otherwise])
}

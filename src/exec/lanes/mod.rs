//! Selects and reductions on tables that have a vector for each key: features, arrays, sketches, many sources.
//!
//! Such a table is a matrix, with a row of *lanes* for each key. Only the keys are joined, and each match
//! does the arithmetic of all its lanes at once. A result that has lanes stays a matrix for the next node.

mod adjacency;
mod body;
mod choose;
mod key_join;
mod matches;
mod pivot;
mod winners;

use std::sync::Arc;

use self::body::Body;
use self::choose::{Bound, LEAST_ROWS};
pub(super) use self::matches::KeptMatches;
use self::matches::Matches;
use self::pivot::{Matrix, WIDTHS, values_of};
use super::keys::Codec;
use super::source::Source;
use super::vertex::VertexTable;
use super::{Context, Relation, Shape, reduce};
use crate::attempt::{Attempt, Exit, OrDecline, decline, require, speculate};
use crate::error::{ErrorKind, Result};
use crate::kernel::lanes::{LaneJob, Lanes, Matrices};
use crate::kernel::{Kernels, Ran};
use crate::limits::{Limits, check_addressable};
use crate::plan::{Expr, Function, LaneQuery, LaneWork, Op, Plan, Reduction, Select};
use crate::storage::{Batch, Column, Segments, Type, positions};

const UNSUITED: &str = "its tables are small or sparse, or have no vector for each key";

/// One input of a reduction, or a select alone.
pub(super) struct Branch {
    select: Select,
    inputs: Vec<Relation>,
    is_reused: Vec<bool>,
}

/// The joins that `plan` runs, with their inputs evaluated.
pub(super) fn branches(context: &mut dyn Context, plan: &Plan) -> Result<Vec<Branch>> {
    let plan = general(plan);
    let parts = match &plan.op {
        Op::Reduce(_) if context.can_pipeline(&plan.inputs[0], plan) => plan.inputs[0].branches(),
        Op::Reduce(_) => &plan.inputs[..],
        _ => std::slice::from_ref(plan),
    };
    let branch = |part: &Plan| {
        let (select, inputs) = match part.as_select() {
            Some(select) if part == plan || context.can_pipeline(part, plan) => {
                (context.environment().bind_select(select)?, &part.inputs[..])
            }
            _ => (Select::identity(&part.schema), std::slice::from_ref(part)),
        };
        let is_reused = inputs.iter().map(|input| context.is_invariant(input, plan)).collect();
        let inputs = inputs.iter().map(|input| context.join_input(input, plan)).collect::<Result<_>>()?;
        Ok(Branch { select, inputs, is_reused })
    };
    parts.iter().map(branch).collect()
}

/// Whether some join of the reduction `plan` would run on lanes.
pub(super) fn suits(context: &mut dyn Context, plan: &Plan) -> Attempt<bool> {
    let Op::Reduce(reduction) = &plan.op else { return Ok(false) };
    let Some(work) = LaneWork::of(reduction, &plan.schema) else { return Ok(false) };
    let branches = branches(context, plan)?;
    let (kernels, limits) = (context.environment().kernels()?, context.limits());
    let job = Job { plan, kept: &mut KeptMatches::default(), repeats: false, kernels, limits };
    for bound in branches.iter().filter_map(|branch| job.bound(branch, work)) {
        match speculate(bound.body()) {
            Ok(None) => {}
            Err(Exit::Failed(error)) if error.kind() == ErrorKind::Memory => {}
            body => return body.map(|_| true),
        }
    }
    Ok(false)
}

/// The node that a kernel replaced, or else the node itself.
fn general(plan: &Plan) -> &Plan {
    if let Op::Kernel(..) = plan.op { &plan.inputs[0] } else { plan }
}

/// Runs a select or a reduction. If it `repeats`, its matches are kept for the next pass.
pub(super) fn evaluate(
    plan: &Plan,
    branches: &[Branch],
    kept: &mut KeptMatches,
    repeats: bool,
    kernels: &Kernels,
    limits: &Limits,
) -> Attempt<Ran<Relation>> {
    let mut job = Job { plan, kept, repeats, kernels, limits };
    let outcome = match &general(plan).op {
        Op::Reduce(reduction) => job.reduce(reduction, branches),
        _ => job.map_to_relation(&branches[0], false),
    };
    match speculate(outcome) {
        Err(Exit::Failed(error)) if error.kind() == ErrorKind::Memory => {
            kept.clear();
            decline("its matrices would not fit in memory")
        }
        outcome => outcome,
    }
}

struct Job<'a> {
    plan: &'a Plan,
    kept: &'a mut KeptMatches,
    repeats: bool,
    kernels: &'a Kernels,
    limits: &'a Limits,
}

impl<'a> Job<'a> {
    fn reduce(&mut self, reduction: &Reduction, branches: &[Branch]) -> Attempt<Ran<Relation>> {
        let branches = Vec::from_iter(branches.iter().filter(|branch| !branch.is_empty()));
        let (schema, limits) = (&self.plan.schema, self.limits);
        let work = LaneWork::of(reduction, schema).or_decline(UNSUITED)?;
        match (work, &branches[..], reduction.extreme()) {
            (LaneWork::Fold(_) | LaneWork::FoldVectors(_), ..) => self.fold(reduction, work, &branches),
            (_, [only], None) => self.map_to_relation(only, true),
            (_, [only], Some(extreme)) => {
                let ran = self.map(only, false)?;
                let lanes = &ran.value;
                let has_scores = lanes.axes.values.first() == Some(&reduction.keys);
                require(has_scores && lanes.axes.lane > reduction.keys, "it does not choose among lanes")?;
                let rows = lanes.rows_at(&winners::winners(lanes, extreme, limits)?)?;
                Ok(ran.giving(reduce::reduce(reduction, schema, &[Source::Rows(rows)], limits)?.into()))
            }
            _ => decline("it picks among the rows of several bodies"),
        }
    }

    fn map_to_relation(&mut self, branch: &Branch, is_set: bool) -> Attempt<Ran<Relation>> {
        let ran = self.map(branch, is_set)?;
        let relation = self.relation(ran.value.clone())?;
        Ok(ran.giving(relation))
    }

    /// With `is_set`, no two matches may have the same keys.
    fn map(&mut self, branch: &Branch, is_set: bool) -> Attempt<Ran<Lanes>> {
        let body = self.bound(branch, LaneWork::Map).or_decline(UNSUITED)?.body()?;
        let mut bodies = [body.or_decline(UNSUITED)?];
        if is_set {
            bodies[0].formula.values.iter_mut().for_each(without_negative_zero);
        }
        let matches = self.matches(&mut bodies, is_set)?;
        require(
            matches.joins[0].of(0..matches.keys.rows).len() == matches.keys.rows,
            "a key has several rows",
        )?;
        let axes = bodies[0].axes.clone().or_decline(UNSUITED)?;
        let (keys, labels) = (matches.keys.clone(), bodies[0].labels.clone());
        let ran = self.kernels.map_lanes(&self.on_matches(&bodies, &matches))?;
        Ok(ran.map(|matrices| Lanes { axes, keys, labels, matrices }))
    }

    /// The largest body that suits lanes decides what they are. Those that cannot have the same are reduced as rows.
    fn fold(
        &mut self,
        reduction: &Reduction,
        work: LaneWork,
        branches: &[&Branch],
    ) -> Attempt<Ran<Relation>> {
        let (schema, limits) = (&self.plan.schema, self.limits);
        let mut branches = branches.to_vec();
        branches.sort_by_key(|branch| std::cmp::Reverse(branch.largest()));
        let suited = |(at, branch): (usize, &&Branch)| {
            self.bound(branch, work)?.body().transpose().map(|body| body.map(|body| (at, body)))
        };
        let (at, lead) = branches.iter().enumerate().find_map(suited).or_decline(UNSUITED)??;
        require(lead.axes.is_some() || branches[0].largest() >= LEAST_ROWS, UNSUITED)?;
        branches.remove(at);
        let (axes, spare) =
            (lead.axes.clone(), lead.cells().max(branches.first().map_or(0, |it| it.largest())));
        let (mut bodies, mut others) = (vec![lead], Vec::new());
        for branch in branches {
            let is_alike =
                |body: &Body| body.axes == axes && (axes.is_some() || body.width() == bodies[0].width());
            let body = |bound: Bound| match (bound.body()?.filter(is_alike), &axes) {
                (None, Some(axes)) => bound.body_beside(axes.lane, spare),
                (body, _) => Ok(body),
            };
            match self.bound(branch, work).map(body).transpose()?.flatten() {
                Some(body) => bodies.push(body),
                None => others.push(branch.source()),
            }
        }
        if let Some(axes) = &axes {
            let rows = reduce::reduce(reduction, schema, &std::mem::take(&mut others), limits)?;
            match Matrix::of(&rows.clone().into(), axes, None, spare, limits)? {
                Some(matrix) => bodies.extend(Body::copying(matrix, work, limits)?),
                None => others.extend((rows.rows > 0).then_some(Source::Rows(rows))),
            }
            share_labels(&mut bodies, limits)?;
        }
        let matches = self.matches(&mut bodies, true)?;
        let ran = self.kernels.fold_lanes(&self.on_matches(&bodies, &matches), &reduction.folds)?;
        let (keys, matrices) = (matches.keys.clone(), ran.value.clone());
        let folded = match axes {
            Some(axes) => self.relation(Lanes { axes, keys, labels: bodies[0].labels.clone(), matrices })?,
            None => row_for_each_key(keys, &matrices, &bodies[0])?.into(),
        };
        if others.is_empty() {
            return Ok(ran.giving(self.as_the_kernel_would(folded)?));
        }
        others.push(Source::Rows(folded.batch()?));
        Ok(ran.giving(reduce::reduce(reduction, schema, &others, limits)?.into()))
    }

    fn on_matches<'b>(&'b self, bodies: &'b [Body], matches: &'b Matches) -> LaneJob<'b> {
        LaneJob {
            bodies: bodies.iter().map(|body| &body.formula).zip(&matches.joins).collect(),
            groups: matches.keys.rows,
            width: bodies[0].width(),
            names_lanes: bodies[0].axes.is_some(),
            limits: self.limits,
        }
    }

    fn bound<'b>(&self, branch: &'b Branch, work: LaneWork) -> Option<Bound<'b>>
    where
        'a: 'b,
    {
        let (Branch { select, inputs, is_reused }, has_kernel) = (branch, general(self.plan) != self.plan);
        Some(Bound {
            query: LaneQuery::of(select, work)?,
            inputs,
            is_reused,
            has_kernel,
            limits: self.limits,
        })
    }

    fn matches(&mut self, bodies: &mut [Body], groups: bool) -> Result<Arc<Matches>> {
        let keys = bodies.iter_mut().flat_map(|body| &mut body.join.select.output);
        keys.filter(|_| groups).for_each(without_negative_zero);
        let joins = bodies.iter().map(|body| body.join.clone()).collect();
        self.kept.find(self.repeats.then_some(self.plan), joins, groups, self.limits)
    }

    /// The readers of a kernel expect vertex arrays.
    fn as_the_kernel_would(&self, rows: Relation) -> Attempt<Relation> {
        let Op::Kernel(..) = self.plan.op else { return Ok(rows) };
        match Codec::dictionary_of(&rows.batch()?.columns[0]) {
            Some(ids) => Ok(VertexTable::of(&rows, &ids)?.into_relation(&self.plan.schema)),
            None => Ok(rows),
        }
    }

    /// A matrix of one row gains nothing by staying one.
    fn relation(&self, lanes: Lanes) -> Result<Relation> {
        Ok(match lanes.keys.rows {
            0 | 1 => lanes.flattened()?.into(),
            _ => Relation::new(Shape::Lanes(Arc::new(lanes)), self.plan.schema.clone()),
        })
    }
}

impl Branch {
    fn largest(&self) -> usize {
        self.inputs.iter().map(Relation::len_estimate).max().unwrap_or_default()
    }

    fn is_empty(&self) -> bool {
        self.inputs[..self.select.atoms.len()].iter().any(|input| input.len_estimate() == 0)
    }

    fn source(&self) -> Source {
        Source::Query { select: self.select.clone().into(), inputs: self.inputs.clone(), origin: None }
    }
}

/// The result of folds whose lanes no column names.
fn row_for_each_key(keys: Batch, matrices: &Matrices, body: &Body) -> Result<Batch> {
    let groups = keys.rows;
    let shaped = |(items, value): (Column, &Expr)| match value.ty() {
        Type::List(_) => Column::List(Segments::even(groups, body.width()), Arc::new(items)),
        _ => items,
    };
    let values = matrices.columns()?.into_iter().zip(&body.formula.values).map(shaped);
    let rows = Batch::new(keys.columns.into_iter().chain(values).collect());
    Ok(matrices.flags()?.map_or_else(|| rows.clone(), |present| rows.take(&positions(present, |&it| it))))
}

/// Gives each body the lanes of all.
fn share_labels(bodies: &mut [Body], limits: &Limits) -> Attempt<()> {
    let all =
        Column::concat(&bodies[0].labels.ty(), &Vec::from_iter(bodies.iter().map(|body| &body.labels)))?;
    let (values, mut order) = (values_of(&all), Vec::from_iter(0..all.len() as u32));
    order.sort_by_key(|&at| &values[at as usize]);
    order.dedup_by_key(|at| &values[*at as usize]);
    require(order.len() <= *WIDTHS.end(), "its bodies have too many lanes between them")?;
    for body in bodies.iter_mut().filter(|body| body.width() < order.len()) {
        let cells = body.cells() / body.width() * order.len();
        check_addressable(cells)?;
        let _lease = limits.lease(cells * 16)?;
        body.widen(&all.take(&order))?;
    }
    Ok(())
}

/// Grouping gives zero for minus zero, and so does adding zero.
fn without_negative_zero(key: &mut Expr) {
    if let ty @ (Type::Float | Type::Double) = key.ty() {
        *key = Expr::call(Function::Add, vec![key.clone(), Expr::blank(&ty)], ty, None);
    }
}

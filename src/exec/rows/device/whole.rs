//! One node on the device, all at once: a select, a window, or a reduction with the joins that run into it.
//! Its rows stay there for the next.

use std::sync::Arc;

use super::join::{Device, Join};
use super::scan;
use crate::attempt::{Attempt, OrDecline, require, settle};
use crate::error::Result;
use crate::exec::rows::order::Operand;
use crate::exec::vertex::are_few;
use crate::exec::{Context, Relation, Shape, scalars, select};
use crate::kernel::Ran;
use crate::kernel::relational::Rows;
use crate::limits::Limits;
use crate::plan::{Op, Operator, Plan, Select};
use crate::storage::{Column, Dictionary, Type};

/// Fewer rows do not fill one group of threads.
const LEAST_ROWS: usize = 256;
/// The device stores a join before it reduces it. The host, which does not, takes any that needs more than this.
const BYTES_PER_REDUCED_JOIN: u64 = 2 << 30;

const FEW_ROWS: &str = "it has few rows";

/// Some of the rows that the node gives, or works on.
enum Part<'p> {
    Table(Relation),
    /// A select, and its inputs.
    Join(&'p Plan, Vec<Relation>),
}

pub(in crate::exec) fn whole(context: &mut dyn Context, plan: &Plan) -> Attempt<Ran<Relation>> {
    let environment = context.environment();
    let steps = environment.row_steps().or_decline("the GPU was lost or ran out of memory earlier")?;
    super::admit_whole(environment, steps, context.physical(), plan)?;
    let parts = match plan.op {
        Op::Select(_) => vec![Part::join(context, plan)?],
        Op::Reduce(_) => reduced_parts(context, &plan.inputs[0], plan)?,
        _ => vec![Part::Table(context.evaluate(&plan.inputs[0])?)],
    };
    let tables = Vec::from_iter(parts.iter().flat_map(Part::tables));
    require(tables.iter().any(|table| table.len_estimate() >= LEAST_ROWS), FEW_ROWS)?;
    let device = Device { steps, ids: &dictionary(tables)?, limits: context.limits() };
    let (mut joins, mut most_scanned) = (Vec::new(), 0);
    for part in parts {
        let (join, scanned) = part.plan(context, device, plan)?;
        most_scanned = most_scanned.max(scanned);
        joins.extend(join.filter(|join| !join.is_ruled_out()));
    }
    require(most_scanned >= LEAST_ROWS, FEW_ROWS)?;
    let on_gpu = |rows| Ran { backend: "gpu", ..Ran::on_cpu(rows) };
    if joins.is_empty() {
        return Ok(on_gpu(Relation::empty(&plan.schema)));
    }
    let joined = |limits: &Limits| {
        steps.concat(&joins.iter().map(|join| join.run(device, &[], limits)).collect::<Attempt<Vec<_>>>()?)
    };
    let rows = match &plan.op {
        Op::Reduce(reduction) => {
            let bytes = environment.memory.unwrap_or(u64::MAX).min(BYTES_PER_REDUCED_JOIN);
            steps.reduce(&joined(&Limits::new(environment.monitor.clone(), Some(bytes)))?, reduction)?
        }
        Op::Window(window) => steps.number(&joined(device.limits)?, window)?,
        _ => joined(device.limits)?,
    };
    as_relation(context, device, plan, rows).map(on_gpu)
}

/// The same parts as [`Context::sources`] has.
fn reduced_parts<'p>(context: &mut dyn Context, input: &'p Plan, user: &Plan) -> Attempt<Vec<Part<'p>>> {
    if !matches!(input.op, Op::Select(_) | Op::Union) || !context.can_pipeline(input, user) {
        return Ok(vec![Part::Table(context.evaluate(input)?)]);
    }
    require(context.physical()[input].region.is_none(), "its rows come from a region")?;
    if input.op != Op::Union {
        return Ok(vec![Part::join(context, input)?]);
    }
    let parts = input.inputs.iter().map(|part| reduced_parts(context, part, user));
    Ok(parts.collect::<Attempt<Vec<_>>>()?.into_iter().flatten().collect())
}

impl<'p> Part<'p> {
    fn join(context: &mut dyn Context, select: &'p Plan) -> Result<Self> {
        let inputs = select.inputs.iter().map(|input| context.join_input(input, select));
        Ok(Self::Join(select, inputs.collect::<Result<_>>()?))
    }

    fn tables(&self) -> &[Relation] {
        match self {
            Self::Table(table) => std::slice::from_ref(table),
            Self::Join(_, inputs) => inputs,
        }
    }

    /// Its join, unless it has no rows, and the rows of the table that it had best scan.
    fn plan(self, context: &mut dyn Context, device: Device, node: &Plan) -> Attempt<(Option<Join>, usize)> {
        let (select, inputs, drivers) = match self {
            Self::Table(table) if table.len_estimate() == 0 => return Ok((None, 0)),
            Self::Table(table) => (Select::identity(table.schema()), vec![table], vec![0]),
            Self::Join(plan, mut inputs) => {
                let select = context.prepared(plan, plan.as_select().or_decline("it is no select")?)?;
                let is_shared = plan == node && select.only_copies();
                require(
                    !is_shared || matches!(inputs[0].shape(), Shape::Resident(_)),
                    "it only copies columns",
                )?;
                scalars::narrow(context, plan, &mut inputs)?;
                if inputs[..select.atoms.len()].iter().any(|input| input.len_estimate() == 0) {
                    return Ok((None, 0));
                }
                let drivers = scan::candidates(context, device, plan, &select, &inputs)?;
                if drivers.is_empty() {
                    require(plan != node, FEW_ROWS)?;
                    return Self::Table(context.evaluate(plan)?).plan(context, device, node);
                }
                (Select::clone(&select), inputs, drivers)
            }
        };
        let scanned = inputs[drivers[0]].len_estimate();
        let operands = Vec::from_iter(inputs.into_iter().map(Operand::Fixed));
        // An equation between two tables may give a key to only one of them.
        let mut join = settle(Join::new(device, &select, &operands, drivers[0]))?;
        if let (Err(_), Some(&second)) = (&join, drivers.get(1)) {
            join = settle(Join::new(device, &select, &operands, second))?;
        }
        Ok((Some(join?), scanned))
    }
}

/// That of the largest table with a column of vertices, or else any that serves.
fn dictionary(mut tables: Vec<&Relation>) -> Result<Arc<Dictionary>> {
    tables.sort_by_key(|table| std::cmp::Reverse(table.len_estimate()));
    for table in &tables {
        for column in 0..table.schema().len() {
            if let Some(ids) = select::dictionary(table, column)? {
                return Ok(ids);
            }
        }
    }
    let resident = tables.iter().find_map(|table| match table.shape() {
        Shape::Resident(rows) => Some(rows.ids().clone()),
        _ => None,
    });
    resident.map_or_else(|| Ok(Dictionary::encode(&[Column::empty(&Type::Long)])?.0), Ok)
}

/// In the shape that the host's operator would give.
fn as_relation(context: &dyn Context, device: Device, plan: &Plan, rows: Rows) -> Attempt<Relation> {
    let suits_arrays = context.physical()[plan].choice.has(Operator::VertexScatter)
        && context.environment().graph.as_ref().is_some_and(|graph| Arc::ptr_eq(&graph.ids, device.ids))
        && rows.is_coded(0)
        && !are_few(rows.len(), device.ids);
    Ok(match rows.len() {
        _ if suits_arrays => Relation::vertices(device.steps.arrays(&rows)?, plan.schema.clone()),
        // The host's operators know a single row, or none, by its shape.
        ..LEAST_ROWS => rows.read_back()?.into(),
        _ => Relation::new(Shape::Resident(rows), plan.schema.clone()),
    })
}

//! From a `levels` node to its kernel.

use super::operands::Operands;
use crate::attempt::{Attempt, OrDecline, speculate};
use crate::exec::Relation;
use crate::exec::keys::Clusters;
use crate::kernel::{Ran, eval};
use crate::parallel::pieces;
use crate::plan::{Expr, Levels, Role};
use crate::storage::{Batch, Column, Dictionary, Type};

pub(super) fn run(operands: &Operands, kernel: &Levels) -> Attempt<Ran<Relation>> {
    let seeds = operands.table(Role::Seeds).or_decline("it has no seeds")?.batch()?;
    let clusters = Clusters::of(&seeds.project([0]), operands.limits)?;
    let (origins, boundaries) = (clusters.arrange(&seeds.columns[0]), clusters.boundaries());
    let vertices = operands.ids().find(&clusters.arrange(&seeds.columns[1]));
    let known = |&[start, end]: &[u32; 2]| {
        Vec::from_iter(
            vertices[start as usize..end as usize].iter().copied().filter(|&it| it != Dictionary::MISSING),
        )
    };
    let known = Vec::from_iter(boundaries.array_windows().map(known));
    let depths = |levels: &mut dyn Iterator<Item = i64>| {
        let depths = Column::Long(
            levels.map(|level| i64::from(kernel.first) + level * i64::from(kernel.step)).collect(),
        );
        let typed = Expr::Variable(0, Type::Long).cast(&operands.schema[1], None);
        speculate(eval::evaluate(&typed, std::slice::from_ref(&depths), depths.len()))
    };
    // The last level is the first from which the condition lets no search go on.
    let (mut levels, most) = (usize::MAX, operands.ids().len());
    if let Some(filter) = &kernel.filter {
        let filter = operands.environment.bind(filter)?;
        for some in pieces(0..most, eval::BATCH) {
            let depths = depths(&mut (some.start as i64..some.end as i64))?;
            if let Some(last) =
                speculate(eval::flags(&filter, &[depths], some.len()))?.iter().position(|holds| !holds)
            {
                levels = some.start + last + 1;
                break;
            }
        }
    }
    let starts = Vec::from_iter(known.iter().map(Vec::as_slice));
    let ran = operands.environment.kernels()?.level_sizes(
        &operands.matrices[0],
        &starts,
        levels,
        operands.limits,
    )?;
    let _lease =
        operands.limits.lease(ran.value.iter().map(|sizes| 4 * size_of::<u64>() * sizes.len()).sum())?;
    let (mut rows, mut levels, mut counts) = (Vec::new(), Vec::new(), Vec::new());
    for (&[start, end], sizes) in boundaries.array_windows().zip(&ran.value) {
        // A seed that is no vertex is still at the first level.
        counts.push(i64::from(end - start));
        counts.extend(sizes.iter().skip(1).map(|&size| i64::from(size)));
        levels.extend(0..sizes.len().max(1) as i64);
        rows.resize(counts.len(), start);
    }
    let columns = vec![origins.take(&rows), depths(&mut levels.into_iter())?, Column::Long(counts.into())];
    Ok(ran.giving(Batch::new(columns).into()))
}

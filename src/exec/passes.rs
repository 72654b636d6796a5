//! Reading and writing one pass of a table that has a pass number.

use super::keys::Clusters;
use super::relation::Passes;
use super::{Relation, Shape};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::storage::{Batch, Value};

const KEPT_PASSES: usize = 2;

pub(super) fn read(table: &Relation, number: &Relation, limits: &Limits) -> Result<Relation> {
    let (Passes { kept, discarded }, number) = (passes(table, limits)?, pass_number(number)?);
    match kept.into_iter().find(|(pass, _)| *pass == number) {
        Some((_, rows)) => Ok(rows),
        None if discarded.is_some_and(|discarded| discarded.contains(&number)) => {
            Err(Error::evaluation(format!("pass {number} was read after it had been discarded"))
                .with_help("only the two newest passes are kept; copy an older one to another table"))
        }
        None => Ok(Relation::empty(&table.schema()[1..])),
    }
}

pub(super) fn write(
    table: &Relation,
    number: &Relation,
    rows: Relation,
    limits: &Limits,
) -> Result<Relation> {
    let (Passes { mut kept, mut discarded }, number) = (passes(table, limits)?, pass_number(number)?);
    kept.retain(|(pass, _)| *pass != number);
    kept.push((number, rows));
    // The nearest are the newest, whichever way the passes are counted.
    kept.sort_by_key(|(pass, _)| (pass.abs_diff(number), *pass < number));
    for (pass, _) in kept.drain(KEPT_PASSES.min(kept.len())..) {
        discarded =
            Some(discarded.map_or(pass..=pass, |range| pass.min(*range.start())..=pass.max(*range.end())));
    }
    kept.sort_by_key(|(pass, _)| *pass);
    Ok(Relation::new(Shape::Passes(Passes { kept, discarded }), table.schema().to_vec()))
}

/// A table that was loaded, or is still empty, arrives as plain rows.
pub(crate) fn passes(table: &Relation, limits: &Limits) -> Result<Passes> {
    if let Shape::Passes(passes) = table.shape() {
        return Ok(passes.clone());
    }
    table.cached("passes", || {
        let mut rows = table.batch()?;
        let numbers = Batch::new(vec![rows.columns.remove(0)]);
        let clusters = Clusters::of(&numbers, limits)?;
        let pass = |ends: &[u32]| {
            let members = clusters.rows(ends[0] as usize..ends[1] as usize);
            Ok((pass_number(&numbers.take(&members[..1]).into())?, rows.take(&members).into()))
        };
        Ok(Passes {
            kept: clusters.boundaries().windows(2).map(pass).collect::<Result<_>>()?,
            discarded: None,
        })
    })
}

fn pass_number(row: &Relation) -> Result<i32> {
    match row.single_row().as_deref() {
        Some([Value::Int(number)]) => Ok(*number),
        _ => Err(Error::internal("a pass number is not one int")),
    }
}

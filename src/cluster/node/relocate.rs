//! Moving rows from a known place, which often takes no exchange.

use super::Node;
use crate::error::Result;
use crate::exec::{Destination, Passes, Peers, Relation, Shape};
use crate::storage::{Batch, Column, Value};

impl Node<'_> {
    /// What this worker would have once `rows`, which are at `from`, were at `to`.
    pub(super) fn relocated(&self, rows: &Relation, from: Destination, to: Destination) -> Result<Relation> {
        debug_assert!(self.may_be_at(rows, from)?, "rows are not where the plan has them");
        match (from, to) {
            _ if from == to => Ok(rows.clone()),
            (Destination::Everywhere, _) => self.own_share(rows, to),
            _ => self.send(rows, to),
        }
    }

    /// The rows of a replicated relation that belong here. With no rule for that, they are the first worker's.
    fn own_share(&self, whole: &Relation, to: Destination) -> Result<Relation> {
        match (whole.shape(), to) {
            (_, Destination::Here | Destination::First) if self.is_first() => Ok(whole.clone()),
            (Shape::Passes(Passes { kept, discarded }), _) => {
                let share = |(number, rows): &(i32, Relation)| {
                    let mut rows = rows.batch()?;
                    rows.columns.insert(0, Column::repeat(&Value::Int(*number), rows.rows));
                    let mut own = self.own_rows_among(&rows, to);
                    own.columns.remove(0);
                    Ok((*number, own.into()))
                };
                let kept = kept.iter().map(share).collect::<Result<_>>()?;
                let passes = Passes { kept, discarded: discarded.clone() };
                Ok(Relation::new(Shape::Passes(passes), whole.schema().to_vec()))
            }
            _ => Ok(self.own_rows_among(&whole.batch()?, to).into()),
        }
    }

    fn own_rows_among(&self, rows: &Batch, to: Destination) -> Batch {
        rows.take(&self.rows_by_node(rows, to)[self.mesh.index])
    }

    /// False if some row here belongs elsewhere.
    fn may_be_at(&self, part: &Relation, place: Destination) -> Result<bool> {
        let (Destination::OwnerOf(_), Shape::Rows(_) | Shape::Vertices { .. }) = (place, part.shape()) else {
            return Ok(true);
        };
        part.cached(place, || {
            Ok(self.is_surely_placed(part, place)?
                || self.rows_by_node(&part.batch()?, place)[self.mesh.index].len() == part.len()?)
        })
    }
}

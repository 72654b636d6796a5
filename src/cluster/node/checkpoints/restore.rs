//! Reads a share of a checkpoint, and sends its rows to where the workers of this attempt hold them.

use hashbrown::HashMap;

use super::Checkpointer;
use super::files::Reader;
use crate::cluster::net::is_agreed;
use crate::cluster::wire::{Entry, Manifest, Piece, TableOutline, malformed};
use crate::error::{ErrorKind, Result};
use crate::exec::{Destination, Passes, Peers, Relation, Shape, Snapshot};
use crate::storage::{Batch, Type};

/// Names the rows of a table. Tables that were one relation when they were saved become one again.
type Rows<'m> = (&'m [Piece], &'m [Type]);

impl Checkpointer<'_> {
    /// The snapshot is empty if a file is lost or damaged, since to start again gives the same answer.
    pub(super) fn read(&self, manifest: &Manifest) -> Result<Snapshot> {
        let (mut reader, mut placed) = (Reader::new(&self.folder), HashMap::new());
        let mut lists = manifest.rows.iter();
        let outcome = self.rebuild(&manifest.entries, &mut |schema, place| {
            let rows: Rows = (lists.next().ok_or_else(malformed)?, schema);
            let known: &mut Vec<(Destination, Relation)> = placed.entry(rows).or_default();
            if let Some((_, table)) = known.iter().find(|(own, _)| *own == place) {
                return Ok(table.clone());
            }
            let share = self.node.mesh.agree(self.read_share(&mut reader, rows))?;
            let table = self.node.send(&share.into(), place)?;
            known.push((place, table.clone()));
            Ok(table)
        });
        match outcome {
            Err(error) if is_agreed(&error) && matches!(error.kind(), ErrorKind::Io | ErrorKind::Data) => {
                if self.node.is_first() {
                    self.node
                        .local
                        .monitor
                        .note(format!("starting again, as the checkpoint is damaged: {error}"));
                }
                Ok(Snapshot::default())
            }
            outcome => outcome,
        }
    }

    /// `next` gives this worker's partition of the next list of [`Manifest::rows`].
    fn rebuild<'m>(
        &self,
        entries: &'m [Entry],
        next: &mut dyn FnMut(&'m [Type], Destination) -> Result<Relation>,
    ) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        for Entry { node, is_running, tables } in entries {
            let plan = self.plans.get(*node).ok_or_else(malformed)?;
            let table = |(index, TableOutline { schema, passes }): (usize, &'m TableOutline)| {
                let place = self.node.place_of(plan, index);
                let Some((numbers, discarded)) = passes else {
                    return next(schema, self.settled(place, schema));
                };
                let rest = schema.get(1..).ok_or_else(malformed)?;
                let place = match place {
                    Destination::OwnerOf(column) => {
                        Destination::OwnerOf(column.checked_sub(1).ok_or_else(malformed)?)
                    }
                    place => self.settled(place, rest),
                };
                let kept = numbers.iter().map(|&number| Ok((number, next(rest, place)?)));
                let passes = Passes { kept: kept.collect::<Result<_>>()?, discarded: discarded.clone() };
                Ok(Relation::new(Shape::Passes(passes), schema.clone()))
            };
            let relations = tables.iter().enumerate().map(table).collect::<Result<_>>()?;
            (if *is_running { &mut snapshot.loops } else { &mut snapshot.values })
                .insert(plan.clone(), relations);
        }
        Ok(snapshot)
    }

    /// Rows that may be anywhere go to the owners of their first column, as a table's do at the start. They
    /// stay in slices if the client's operators may depend on their order.
    fn settled(&self, place: Destination, schema: &[Type]) -> Destination {
        let may_move = place == Destination::Here && !schema.is_empty() && self.node.on_client.is_empty();
        if may_move { Destination::OwnerOf(0) } else { place }
    }

    /// Each worker takes consecutive pieces, with about as many rows as the others.
    fn read_share(&self, reader: &mut Reader, (pieces, schema): Rows) -> Result<Batch> {
        let (mesh, total) = (self.node.mesh, pieces.iter().map(|piece| u128::from(piece.rows)).sum::<u128>());
        let (mut before, mut own) = (0, Vec::new());
        for piece in pieces {
            self.node.limits.check()?;
            if before * mesh.nodes as u128 / total.max(1) == mesh.index as u128 {
                own.push(reader.read(piece, schema)?);
            }
            before += u128::from(piece.rows);
        }
        Batch::concat(schema, &own)
    }
}

//! Writes this worker's part of a checkpoint.

use super::files::Writer;
use super::{Checkpointer, SavedTables};
use crate::cluster::wire::{Entry, Manifest, Piece, Reply, SavedPart, TableOutline, Verdict, decode};
use crate::error::{Error, Result};
use crate::exec::{Destination, Peers, Relation, Shape, Snapshot};

impl Checkpointer<'_> {
    /// Takes one round, and one answer from the client. A failure to write is the client's to report.
    pub(super) fn write(&self, snapshot: &Snapshot) -> Result<()> {
        let Self { node, folder, .. } = self;
        let entries = self.agree_on_entries(snapshot)?;
        let (mut writer, mut saved) =
            (Writer::new(folder, self.next_file.get(), &node.local.monitor), SavedTables::new());
        let rows = self.tables(snapshot, &entries).into_iter().map(|table| match table {
            Some(table) => self.pieces(table, &mut writer, &mut saved),
            None => Ok(Vec::new()),
        });
        let manifest = (rows.collect::<Result<_>>())
            .and_then(|rows| writer.flush().map(|()| Manifest { entries, rows }))
            .map_err(|error| error.in_context(&node.mesh.name));
        self.next_file.set(writer.next);

        node.control.send(&Reply::Saved(SavedPart { written: writer.written, manifest }))?;
        let Verdict { is_committed, obsolete } = decode(&node.control.receive()?)?;
        if is_committed {
            self.saved.replace(saved);
        }
        // What stays now goes with the folder in the end.
        obsolete.iter().for_each(|file| _ = folder.remove(&file.name()));
        Ok(())
    }

    /// What all workers will save. A table is kept pass by pass only if they all hold it so.
    fn agree_on_entries(&self, Snapshot { loops, values }: &Snapshot) -> Result<Vec<Entry>> {
        let entry = |(node, plan)| {
            let tables = loops.get(plan).or(values.get(plan))?.iter().map(outline).collect();
            Some(Entry { node, is_running: loops.contains_key(plan), tables })
        };
        let mut entries = Vec::from_iter(self.plans.iter().enumerate().filter_map(entry));
        let key = |entry: &Entry| (entry.node, entry.is_running, entry.tables.len());
        for theirs in self.node.mesh.all_gather(entries.clone())? {
            if !theirs.iter().map(key).eq(entries.iter().map(key)) {
                return Err(Error::internal("the workers hold different nodes"));
            }
            let own = entries.iter_mut().flat_map(|entry| &mut entry.tables);
            for (own, theirs) in own.zip(theirs.into_iter().flat_map(|entry| entry.tables)) {
                own.passes.take_if(|passes| Some(&*passes) != theirs.passes.as_ref());
            }
        }
        Ok(entries)
    }

    /// One for each list of [`Manifest::rows`], or `None` where another worker saves the same rows.
    fn tables<'s>(&self, snapshot: &'s Snapshot, entries: &[Entry]) -> Vec<Option<&'s Relation>> {
        let mut tables = Vec::new();
        for entry in entries {
            let plan = &self.plans[entry.node];
            let relations = if entry.is_running { &snapshot.loops[plan] } else { &snapshot.values[plan] };
            for (index, (relation, outline)) in relations.iter().zip(&entry.tables).enumerate() {
                let is_own =
                    self.node.is_first() || self.node.place_of(plan, index) != Destination::Everywhere;
                match (relation.shape(), &outline.passes) {
                    (Shape::Passes(passes), Some(_)) => {
                        tables.extend(passes.kept.iter().map(|(_, rows)| is_own.then_some(rows)));
                    }
                    _ => tables.push(is_own.then_some(relation)),
                }
            }
        }
        tables
    }

    /// Writes a table, unless this checkpoint or the last already has it.
    fn pieces(&self, table: &Relation, writer: &mut Writer, saved: &mut SavedTables) -> Result<Vec<Piece>> {
        let identity = table.identity();
        let earlier = self.saved.borrow();
        let pieces = match saved.iter().chain(&*earlier).find(|(known, _)| known.ptr_eq(&identity)) {
            Some((_, pieces)) => pieces.clone(),
            None => writer.add(&table.batch_once()?)?,
        };
        saved.push((identity, pieces.clone()));
        Ok(pieces)
    }
}

fn outline(table: &Relation) -> TableOutline {
    let passes = match table.shape() {
        Shape::Passes(passes) => {
            Some((passes.kept.iter().map(|(number, _)| *number).collect(), passes.discarded.clone()))
        }
        _ => None,
    };
    TableOutline { schema: table.schema().to_vec(), passes }
}

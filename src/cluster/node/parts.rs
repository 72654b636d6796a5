//! A worker's side of reading and writing in parts.

use super::Node;
use crate::attempt::{Attempt, require, settle};
use crate::cluster::load::{Holdings, declining_io, load, unless_any_declines};
use crate::cluster::net::{Mesh, is_agreed};
use crate::cluster::wire::{PartsReply, PartsRequest, TableOutput, malformed};
use crate::error::{Error, Result};
use crate::exec::{Environment, Relation};
use crate::formats::{Allowed, Fate, Folder, PartsOutput};

pub(super) fn answer(
    mesh: &Mesh,
    request: PartsRequest,
    holdings: Holdings,
    allowed: &Allowed,
    environment: Environment,
) -> Result<PartsReply> {
    let folder = |output: &PartsOutput| allowed.folder(&output.location, &environment.monitor);
    let attempt = match request {
        PartsRequest::Load(source, target) => {
            load(mesh, (&source, target.as_ref()), holdings, allowed, environment)
        }
        PartsRequest::Find(ids) => {
            let own = holdings.graph.as_ref().ok_or_else(malformed)?.ids();
            let all = mesh.all_gather(Vec::from_iter(ids.iter().map(|id| own.code_of(id).is_some())))?;
            let is_found = |at| all.iter().any(|found| found.get(at) == Some(&true));
            Ok(PartsReply::Found((0..ids.len()).map(is_found).collect()))
        }
        PartsRequest::Probe(output) => probe(mesh, &output, &folder(&output)?).map(|()| PartsReply::Done),
        PartsRequest::Finish(output, fate) => {
            finish(mesh, &output, fate, &folder(&output)?).map_err(|error| on_node(mesh, error))?;
            Ok(PartsReply::Done)
        }
    };
    Ok(settle(attempt)?.unwrap_or_else(PartsReply::Declined))
}

/// Declines unless each worker can write there, and sees what the others write.
fn probe(mesh: &Mesh, output: &PartsOutput, folder: &Folder) -> Attempt<()> {
    unless_any_declines(mesh, declining_io(mesh, folder.list())?)?;
    mesh.agree(output.check(folder))?;
    let written =
        unless_any_declines(mesh, declining_io(mesh, output.probe(folder, mesh.index, mesh.nodes))?);
    let sees_all = mesh.all_gather(output.staged(folder).is_ok())?;
    let removed = declining_io(mesh, output.remove_probe(folder, mesh.index, mesh.nodes))?;
    written
        .and(unless_any_declines(mesh, removed))
        .and(require(!sees_all.contains(&false), "the workers do not share that folder"))
}

fn finish(mesh: &Mesh, output: &PartsOutput, fate: Fate, folder: &Folder) -> Result<()> {
    if fate == Fate::Discard {
        return if mesh.index == 0 { output.discard(folder) } else { Ok(()) };
    }
    let own =
        mesh.agree(output.staged(folder))?.into_iter().filter(|part| part.index % mesh.nodes == mesh.index);
    mesh.agree(PartsOutput::publish(folder, own))?;
    if mesh.index == 0 { output.remove_others(folder) } else { Ok(()) }
}

impl Node<'_> {
    /// Stages this worker's rows of each output, and leaves none of them among the `roots`.
    pub(super) fn write_outputs(&self, outputs: &[TableOutput], roots: &mut [Relation]) -> Result<()> {
        let (mesh, monitor) = (self.mesh, &self.local.monitor);
        for TableOutput { root, names, types, parts } in outputs {
            let fits = |root: &&mut Relation| {
                names.len() == types.len()
                    && types.iter().map(|ty| ty.erased()).eq(root.schema().iter().cloned())
            };
            let root = roots.get_mut(*root).filter(fits).ok_or_else(malformed)?;
            let rows = std::mem::replace(root, Relation::empty(root.schema())).batch()?;
            let folder = &self.allowed.folder(&parts.location, monitor)?;
            if mesh.index == 0 {
                // An attempt on other workers may have staged some.
                parts.discard(folder).map_err(|error| on_node(mesh, error))?;
            }
            let counts = mesh.all_gather(PartsOutput::count(&rows))?;
            let place = (counts[..mesh.index].iter().sum(), counts.iter().sum());
            parts
                .stage(folder, (names, types), &rows, place, monitor)
                .map_err(|error| on_node(mesh, error))?;
        }
        Ok(())
    }
}

fn on_node(mesh: &Mesh, error: Error) -> Error {
    if is_agreed(&error) { error } else { error.in_context(&mesh.name) }
}

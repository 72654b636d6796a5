//! From a file or a generator to a file, within a memory budget.

use std::path::Path;
use std::sync::Arc;

use super::csr::CsrWriter;
use super::ending::Ending;
use super::load::{self, Loaded};
use super::output::{Output, check_outputs, spill_folder};
use super::{GraphInfo, ReadFiles, ReadOptions, budget};
use crate::error::Result;
use crate::monitor::Monitor;
use crate::storage::Workspace;

/// Reads a graph in any format, and writes it in the one that `output`'s ending names.
///
/// Edges beyond [`ReadOptions::memory`] spill to nameless files beside `output`, which is
/// replaced only once it is complete, and may not be an input. Either path may be `-`.
pub fn convert(
    input: impl AsRef<Path>,
    output: impl AsRef<Path>,
    options: &ReadOptions,
    monitor: &Monitor,
) -> Result<GraphInfo> {
    let input = input.as_ref();
    let inputs = Vec::from_iter([input].into_iter().chain(options.vertices.as_deref()));
    build_file(output.as_ref(), &inputs, options.memory, monitor, |workspace| {
        load::read(input, options, workspace)
    })
}

pub(super) fn build_file(
    path: &Path,
    inputs: &[&Path],
    memory: Option<u64>,
    monitor: &Monitor,
    load: impl FnOnce(Arc<Workspace>) -> Result<Loaded> + Send,
) -> Result<GraphInfo> {
    check_outputs(&ReadFiles::of(inputs), &[path], &[])?;
    let ending = Ending::of_output(path)?;
    budget::within(memory, spill_folder(path)?, monitor, |workspace| match load(workspace.clone())? {
        Loaded::Unsorted(loader) if ending == Ending::Csr => {
            workspace.require_disk(loader.builder.disk_to_finish())?;
            Output::write_with(path, |output| {
                let writer = CsrWriter::new(output.seekable()?, monitor)?;
                let graph = loader.finish(Some(writer.neighbors(path)?))?;
                writer.finish(&graph).map(|()| graph.info())
            })
        }
        loaded => {
            let graph = loaded.into_graph()?;
            graph.write(path, monitor).map(|()| graph.info())
        }
    })
}

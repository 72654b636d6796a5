//! From a file or a generator to a file, within a memory budget.

use std::path::Path;

use super::csr::CsrWriter;
use super::ending::Ending;
use super::load::{self, Loaded};
use super::output::{check_outputs, spill_folder, write_seekable};
use super::{GraphInfo, ReadContext, ReadFiles, ReadOptions};
use crate::error::Result;
use crate::monitor::Monitor;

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
    build_file(output.as_ref(), &inputs, options, monitor, |context| load::read(input, context))
}

pub(super) fn build_file(
    path: &Path,
    inputs: &[&Path],
    options: &ReadOptions,
    monitor: &Monitor,
    load: impl FnOnce(ReadContext) -> Result<Loaded> + Send,
) -> Result<GraphInfo> {
    check_outputs(&ReadFiles::of(inputs), &[path], &[])?;
    let ending = Ending::of_output(path)?;
    ReadContext::spilling_to(spill_folder(path)?, options, monitor, |context| match load(context)? {
        Loaded::Unsorted(loader) if ending == Ending::Csr => {
            context.workspace.require_disk(loader.builder.disk_to_finish())?;
            write_seekable(path, |file| {
                let writer = CsrWriter::new(file, monitor)?;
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

//! A count of each vertex's sources, which stays on the device from pass to pass.

use std::sync::Arc;

use super::device::DeviceArray;
use super::tables::{device_column, is_on_device, print_has_row};
use super::traversal::{Action, Schedule, Start, Traversal};
use super::wgsl::{Kind, Scalar, Shader, template};
use super::{Gpu, Work, Workload};
use crate::attempt::Attempt;
use crate::kernel::counts::{CountSteps, Kept, Recount};
use crate::kernel::{Array, Vertices};
use crate::storage::Type;

struct Counts {
    totals: Arc<DeviceArray>,
    /// Those that are counted. It has no column.
    sources: Vertices,
}

impl CountSteps for Gpu {
    /// A push costs no more than a product even if every source has changed, so the host never has to look.
    fn recount(&self, job: &Recount, kept: &mut Kept) -> Attempt<Array> {
        let (graph, ids) = (job.graph, &job.graph.ids);
        let work = match is_on_device(job.sources) {
            true => Work::Edges(Workload::Product, graph),
            false => Work::Vertices { on_device: false },
        };
        self.attempt(work, |context| {
            let (memory, csr) = (&context.memory, graph.outgoing.csr.get()?);
            // A call that fails part way leaves no counts behind.
            let earlier = kept.take().and_then(|kept| kept.downcast::<Counts>().ok());
            let mut shader = Shader::default();
            shader.code(template!("recount"));
            shader.define("SKIPS_LOOPS", job.skips_loops);
            print_has_row(&mut shader, "is_source", "now", Some(job.sources));
            context.bind_table(&mut shader, "now", job.sources)?;
            let totals = if let Some(earlier) = &earlier {
                print_has_row(&mut shader, "was_source", "before", Some(&earlier.sources));
                context.bind_table(&mut shader, "before", &earlier.sources)?;
                earlier.totals.clone()
            } else {
                shader.code("fn was_source(vertex: u32) -> bool { return false; }");
                memory.zeros(Scalar::I32, ids.len())?
            };
            let result = memory.scratch(Scalar::I32, ids.len())?;
            shader.updates("totals", &totals);
            shader.writes("result", &result);
            context.bind_rows(&mut shader, "", csr)?;
            let start = Start::new(ids, csr.neighbors.len(), Schedule::Plain(Action::Follow));
            let traversal = Traversal::start(context, shader, start)?;
            traversal.run_once(context)?;
            memory.run(&[traversal.worker.each("publish", ids.len())])?;
            let sources = Vertices { columns: Vec::new(), ..job.sources.clone() };
            *kept = Some(Box::new(Counts { totals, sources }));
            Ok(device_column(result, Kind::Int, Type::Int, ids))
        })
    }
}

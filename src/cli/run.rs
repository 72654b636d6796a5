//! `graphq run`.

use std::time::Instant;

use crate::{Graph, Monitor, Report, Result, Table};

use super::job::{Job, Prepared};
use super::{despite_closed_pipe, progress, show};

/// Run a program
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    job: Job,
}

impl Run {
    pub fn run(self, monitor: &Monitor) -> Result<()> {
        let Prepared { mut engine, compiled, graph_seconds } = self.job.prepare(true, monitor)?;
        let (Report { answers, last_table, mut stats, .. }, mut files) =
            engine.execute_uncommitted(&compiled)?;
        stats.load_seconds += graph_seconds;

        let started = Instant::now();
        let Job { output, print, .. } = &self.job;
        let named = |name: &String| self.arrange(engine.table(name)?);
        let saved: Vec<Table> = self.job.saved().map(|(table, _)| named(table)).collect::<Result<_>>()?;
        let printed: Vec<Table> = if !print.is_empty() || !output.is_empty() {
            print.iter().map(named).collect::<Result<_>>()?
        } else {
            let answers = answers.into_iter().map(|answer| self.arrange(answer));
            answers.chain(last_table.iter().map(named)).collect::<Result<_>>()?
        };
        if output.is_empty() && printed.is_empty() && !compiled.program().is_myrial() {
            progress::say("note: the program has no rule or query; --print TABLE shows a table");
        }
        saved
            .iter()
            .zip(self.job.saved())
            .try_for_each(|(table, (_, path))| engine.save_in(table, &mut files, path))?;
        despite_closed_pipe(show::tables(&printed, self.job.limit))?;
        stats.write_seconds += started.elapsed().as_secs_f64();
        self.job.stats.iter().try_for_each(|path| files.write(path, stats.to_json()))?;
        engine.graph().map_or(Ok(()), Graph::check_unchanged)?;
        files.commit()
    }

    fn arrange(&self, table: Table) -> Result<Table> {
        match (&self.job.sort[..], self.job.limit) {
            ([], limit) => Ok(table.head(limit.unwrap_or(usize::MAX))),
            (keys, limit) => table.sorted(keys, limit),
        }
    }
}

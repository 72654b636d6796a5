//! `graphq explain`.

use crate::{ExplainOptions, Format, Monitor, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::job::{Job, Prepared};
use super::print;

/// Show a program's plan in stages, with the operator, method and back end of each step
#[derive(clap::Args)]
pub struct Explain {
    /// `dot` is for Graphviz
    #[arg(long, default_value = "text", value_parser = format())]
    format: Format,
    /// Also show the shader of each kernel that may run on a GPU
    #[arg(long)]
    wgsl: bool,
    /// Also list each rewrite that fired
    #[arg(long)]
    rewrites: bool,
    /// Run the program, writing nothing, and show what ran, its rows and time, and why a kernel declined
    #[arg(long)]
    analyze: bool,
    #[command(flatten)]
    job: Job,
}

impl Explain {
    pub fn run(self, monitor: &Monitor) -> Result<()> {
        let Prepared { engine, compiled, .. } = self.job.prepare(self.analyze, monitor)?;
        let options = ExplainOptions::from(self.format)
            .with_wgsl(self.wgsl)
            .with_rewrites(self.rewrites)
            .with_analyze(self.analyze);
        print(engine.explain_with_outputs(&compiled, &self.job.files_to_write(), options)?.trim_end())
    }
}

fn format() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(["text", "json", "dot"]).map(|name| match name.as_str() {
        "json" => Format::Json,
        "dot" => Format::Dot,
        _ => Format::Text,
    })
}

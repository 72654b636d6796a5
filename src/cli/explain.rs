//! `graphq explain`.

use crate::{Engine, Format, Monitor, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::job::{Job, Prepared};
use super::print;

/// Show a program's plan, with the kernel, method and back end of each step
#[derive(clap::Args)]
pub struct Explain {
    /// `dot` is for Graphviz
    #[arg(long, default_value = "text", value_parser = format())]
    format: Format,
    /// Also show the shader of each kernel that may run on a GPU
    #[arg(long)]
    wgsl: bool,
    #[command(flatten)]
    job: Job,
}

impl Explain {
    pub fn run(self, monitor: &Monitor) -> Result<()> {
        let Prepared { engine, compiled, .. } = self.job.prepare(monitor)?;
        let explain = if self.wgsl { Engine::explain_with_wgsl } else { Engine::explain };
        print(explain(&engine, &compiled, self.format)?.trim_end())
    }
}

fn format() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(["text", "json", "dot"]).map(|name| match name.as_str() {
        "json" => Format::Json,
        "dot" => Format::Dot,
        _ => Format::Text,
    })
}

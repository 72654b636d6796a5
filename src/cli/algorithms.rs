//! `graphq algorithms`.

use crate::algorithms::{self, Algorithm, Group, Parameter, Synopsis};
use crate::{Error, ErrorKind, Result};
use serde_json::{Value as Json, json};

use super::print;

/// List the bundled programs, or print one's rules
#[derive(clap::Args)]
pub struct Algorithms {
    /// The program to print
    name: Option<String>,
    /// List them as JSON, with their descriptions
    #[arg(long, conflicts_with = "name")]
    json: bool,
}

impl Algorithms {
    pub fn run(self) -> Result<()> {
        if self.json {
            let all =
                algorithms::GROUPS.iter().flat_map(|group| group.members.iter().map(|it| to_json(group, it)));
            return print(format_args!("{:#}", Json::from_iter(all)));
        }
        let Some(name) = self.name else { return list() };
        let unknown = || {
            Error::new(ErrorKind::Program, format!("no bundled program is called `{name}`"))
                .with_help("`graphq algorithms` lists them")
        };
        print(algorithms::find(&name).ok_or_else(unknown)?.text.trim_end())
    }
}

fn list() -> Result<()> {
    let width = algorithms::ALL.iter().map(|algorithm| algorithm.name.len()).max().unwrap_or_default();
    let entry = |algorithm: &Algorithm| {
        let mut entry = format!("{:width$}  {}", algorithm.name, algorithm.summary());
        for (label, text) in details(algorithm).iter().filter(|(_, text)| !text.is_empty()) {
            entry += &format!("\n{:width$}    {label}: {text}", "");
        }
        entry
    };
    let section = |group: &Group| {
        let entries = Vec::from_iter(group.members.iter().map(entry));
        format!("{}\n{}\n{}", group.question, "-".repeat(group.question.len()), entries.join("\n"))
    };
    print(Vec::from_iter(algorithms::GROUPS.iter().map(section)).join("\n\n"))
}

fn details(algorithm: &Algorithm) -> [(&'static str, String); 3] {
    let Synopsis { parameters, inputs, .. } = algorithm.interface();
    let parameter = |Parameter { name, default, .. }: &Parameter| match default {
        Some(default) => format!("{name}={}", literal(default)),
        None => name.clone(),
    };
    let inputs =
        inputs.iter().map(|it| if it.is_optional { format!("optionally {it}") } else { it.to_string() });
    [
        ("parameters", Vec::from_iter(parameters.iter().map(parameter)).join(", ")),
        ("inputs", Vec::from_iter(inputs).join(", ")),
        ("cost", algorithm.cost().unwrap_or_default().trim_end_matches('.').to_owned()),
    ]
}

/// A default without the marks that only rules need.
fn literal(default: &str) -> &str {
    match default.strip_prefix(['"', '$']) {
        Some(word) => word.trim_end_matches('"'),
        None => default.trim_end_matches(['f', 'L']),
    }
}

fn to_json(group: &Group, algorithm: &Algorithm) -> Json {
    let Synopsis { needs_graph, parameters, inputs, result } = algorithm.interface();
    json!({
        "name": algorithm.name, "question": group.question, "summary": algorithm.summary(),
        "description": algorithm.description(), "cost": algorithm.cost(), "needs_graph": needs_graph,
        "parameters": parameters, "inputs": inputs, "result": result,
    })
}

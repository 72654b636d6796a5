//! A plan as text, JSON or DOT.

use std::fmt::Write;
use std::path::PathBuf;

use hashbrown::{HashMap, HashSet};
use serde_json::json;

use super::RECOGNIZERS;
use super::attributes::{Attributes, Known};
use super::describe::{describe, operands, operator_name};
use super::describe_joins::describe_joins;
use super::query::{Atom, Query};
use super::stages::stages;
use crate::plan::{Op, Plan};
use crate::storage::Facts;

/// How a plan is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// A numbered list of operators in stages, each after its inputs.
    #[default]
    Text,
    /// The same list, for programs.
    Json,
    /// A Graphviz drawing.
    Dot,
}

/// A result of a plan.
#[derive(Clone)]
pub(crate) struct Root {
    pub name: String,
    pub plan: Plan,
    /// Whether its rows are the items of inner lists.
    pub is_nested: bool,
}

impl Root {
    pub fn new(name: &str, plan: Plan) -> Self {
        Self { name: name.to_owned(), plan, is_nested: false }
    }
}

/// What a program reads and writes, by the names that it gives them.
pub(crate) struct Files {
    pub reads: Vec<PathBuf>,
    /// Whether it also reads files whose names only a run can tell.
    pub reads_computed_names: bool,
    pub writes: Vec<PathBuf>,
}

impl Files {
    fn lines(&self) -> impl Iterator<Item = String> {
        let line = |verb, path: &PathBuf| format!("{verb} {}", path.display()).replace('\n', "\\n");
        let computed = self.reads_computed_names.then(|| "reads files whose names it computes".to_owned());
        let reads = self.reads.iter().map(move |path| line("reads", path)).chain(computed);
        reads.chain(self.writes.iter().map(move |path| line("writes", path)))
    }
}

/// One operator, in words.
struct Entry {
    name: String,
    table: Option<String>,
    stage: usize,
    inputs: Vec<usize>,
    detail: String,
    joins: Vec<&'static str>,
    /// The method and back end of a kernel. It may run over several lines.
    placement: String,
    no_kernel: Option<&'static str>,
}

/// `placement` says how and where a node would run. `rewrites` is the log to show, if any.
pub(crate) fn explain(
    results: &[Root],
    files: &Files,
    facts: Option<&Facts>,
    placement: &dyn Fn(&Plan) -> String,
    rewrites: Option<&[String]>,
    format: Format,
) -> String {
    let roots: Vec<Plan> = results.iter().map(|root| root.plan.clone()).collect();
    let nodes = Plan::post_order(&roots);
    let mut attributes = Attributes::new(&roots, &nodes, Known { facts, lasting: &[] });
    nodes.iter().for_each(|node| attributes.replace(node, node));
    let mut shown = shown_nodes(&roots, &nodes);
    let (stages, joins) = (stages(&shown), describe_joins(results, &shown, &attributes));
    shown.sort_by_key(|node| stages[node]);
    let numbers: HashMap<&Plan, usize> = shown.iter().copied().zip(1..).collect();
    let entry = |&plan: &&Plan| Entry {
        name: operator_name(&plan.op),
        table: plan.origin.as_ref().map(|origin| origin.table.to_string()),
        stage: stages[plan],
        joins: joins.get(plan).cloned().unwrap_or_default(),
        inputs: operands(plan).map(|input| numbers[input]).collect(),
        detail: describe(plan, &|input| {
            numbers.get(input).map_or("nothing".into(), |number| format!("#{number}"))
        }),
        placement: placement(plan),
        no_kernel: why_no_kernel(plan, &attributes),
    };
    let entries: Vec<Entry> = shown.iter().map(entry).collect();
    let results: Vec<(&str, usize)> = results.iter().map(|root| (&*root.name, numbers[&root.plan])).collect();
    match format {
        Format::Text => as_text(&entries, &results, files, rewrites),
        Format::Json => as_json(&entries, &results, files, rewrites),
        Format::Dot => as_dot(&entries, &results, files, rewrites),
    }
}

/// All but the general forms that kernels keep in reserve.
fn shown_nodes<'a>(roots: &'a [Plan], nodes: &'a [Plan]) -> Vec<&'a Plan> {
    let mut shown: HashSet<&Plan> = roots.iter().collect();
    for node in nodes.iter().rev() {
        if shown.contains(node) {
            shown.extend(operands(node));
        }
    }
    nodes.iter().filter(|node| shown.contains(node)).collect()
}

fn why_no_kernel(plan: &Plan, attributes: &Attributes) -> Option<&'static str> {
    // A join of tables on one key is a step over vertex arrays, and misses nothing.
    let joins = |body: &Plan| {
        let query = Query::of(body);
        let is_lookup = |atom: &Atom| attributes.is_keyed_by(&atom.input, |_| false);
        let mut keys = query.atoms.iter().filter(|atom| !is_lookup(atom)).map(|atom| atom.variables.first());
        let has_two_keys = keys.next().is_some_and(|first| keys.any(|key| key != first));
        has_two_keys || query.atoms.iter().any(|atom| attributes.of(&atom.input).graph_edges)
    };
    let is_worth_a_word = match plan.op {
        Op::Output(_) => true,
        Op::Reduce(_) => !attributes.of(plan).graph_edges && plan.inputs[0].branches().iter().any(joins),
        _ => false,
    };
    let reason = RECOGNIZERS
        .iter()
        .find_map(|(_, recognize)| recognize(plan, attributes))
        .filter(|_| is_worth_a_word)?;
    Some(reason.err().unwrap_or("specialization is off"))
}

fn as_text(
    entries: &[Entry],
    results: &[(&str, usize)],
    files: &Files,
    rewrites: Option<&[String]>,
) -> String {
    let (mut text, mut stage) = (String::new(), 0);
    for (number, entry) in (1..).zip(entries) {
        if std::mem::replace(&mut stage, entry.stage) != entry.stage {
            let _ = writeln!(text, "stage {stage}");
        }
        let table = entry.table.as_ref().map(|table| format!("{table} = ")).unwrap_or_default();
        let line = format!("{:<5}{table}{} {}", format!("#{number}"), entry.name, entry.detail);
        let _ = writeln!(text, "{}", line.trim_end());
        let reason = entry.no_kernel.map(|reason| format!("no kernel: {reason}"));
        for note in entry.joins.iter().copied().chain(entry.placement.lines()).chain(reason.as_deref()) {
            let _ = writeln!(text, "       {note}");
        }
    }
    for (name, number) in results {
        let _ = writeln!(text, "{name} is #{number}");
    }
    text.extend(files.lines().chain(rewrites.into_iter().flat_map(counted)).map(|line| line + "\n"));
    text
}

/// A line for each run of one rewrite.
fn counted(rewrites: &[String]) -> impl Iterator<Item = String> {
    rewrites.chunk_by(String::eq).map(|run| match run.len() {
        1 => format!("rewrite: {}", run[0]),
        times => format!("rewrite: {}, {times} times", run[0]),
    })
}

fn as_json(
    entries: &[Entry],
    results: &[(&str, usize)],
    files: &Files,
    rewrites: Option<&[String]>,
) -> String {
    let operator = |(id, entry): (usize, &Entry)| {
        json!({
            "id": id,
            "name": entry.name,
            "table": entry.table,
            "stage": entry.stage,
            "joins": entry.joins,
            "inputs": entry.inputs,
            "detail": entry.detail,
            "placement": (!entry.placement.is_empty()).then_some(&entry.placement),
            "no_kernel": entry.no_kernel,
        })
    };
    let operators: Vec<_> = (1..).zip(entries).map(operator).collect();
    let results: Vec<_> = results.iter().map(|(table, id)| json!({ "table": table, "id": id })).collect();
    let names = |paths: &[PathBuf]| Vec::from_iter(paths.iter().map(|path| path.display().to_string()));
    let plan = json!({
        "operators": operators,
        "results": results,
        "reads": names(&files.reads),
        "reads_computed_names": files.reads_computed_names,
        "writes": names(&files.writes),
        "rewrites": rewrites,
    });
    format!("{plan:#}\n")
}

fn as_dot(
    entries: &[Entry],
    results: &[(&str, usize)],
    files: &Files,
    rewrites: Option<&[String]>,
) -> String {
    // Graphviz reads backslash escapes and HTML entities in a label.
    let label = |text: &str| {
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n")
    };
    let mut dot = String::from("digraph plan {\n  node [shape=box];\n");
    for (number, entry) in (1..).zip(entries) {
        let title = format!("#{number} {} {}", entry.table.as_deref().unwrap_or_default(), entry.name);
        let stage = [&[&*format!("stage {}", entry.stage)], &entry.joins[..]].concat().join(", ");
        let text =
            [&title, &entry.detail, &stage, entry.placement.lines().next().unwrap_or_default()].join("\n");
        let _ = writeln!(dot, "  n{number} [label=\"{}\"];", label(text.trim_end()));
        for input in &entry.inputs {
            let _ = writeln!(dot, "  n{input} -> n{number};");
        }
    }
    for (index, (name, number)) in results.iter().enumerate() {
        let _ =
            writeln!(dot, "  r{index} [shape=oval, label=\"{}\"];\n  n{number} -> r{index};", label(name));
    }
    if let lines @ [_, ..] = &Vec::from_iter(files.lines())[..] {
        let _ = writeln!(dot, "  files [shape=note, label=\"{}\"];", label(&lines.join("\n")));
    }
    if let Some(rewrites) = rewrites {
        let _ = writeln!(dot, "  label=\"{}\";", label(&counted(rewrites).collect::<Vec<_>>().join("\n")));
    }
    dot + "}\n"
}

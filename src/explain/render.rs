//! A listing as text, JSON or DOT.

use std::fmt::Write;
use std::path::PathBuf;

use serde_json::json;

use super::describe::list;
use super::listing::{Entry, Listing};
use super::names::is_declared;
use super::{Explanation, Files};
use crate::exec::{Event, Record};

pub(super) fn text(listing: &Listing, plan: &Explanation) -> String {
    let (mut text, mut stage) = (String::new(), 0);
    for (number, entry) in (1..).zip(&listing.entries) {
        if entry.within.is_none() && std::mem::replace(&mut stage, entry.stage) != entry.stage {
            let _ = writeln!(text, "stage {stage}");
        }
        let indent = "    ".repeat(entry.within.map_or(0, |(_, depth)| depth));
        let _ = writeln!(text, "{indent}{:<5}{}", format!("#{number}"), entry.heading());
        text.extend(entry.notes().iter().map(|note| format!("{indent}       {note}\n")));
    }
    for (name, number) in &listing.results {
        let _ = writeln!(text, "{name} is #{number}");
    }
    text.extend(
        plan.files.lines().chain(plan.rewrites.into_iter().flat_map(counted)).map(|line| line + "\n"),
    );
    text
}

pub(super) fn json(listing: &Listing, plan: &Explanation) -> String {
    let record = |record: &Record| {
        let (declined, gpu_declined) = match &record.event {
            Event::Declined(reason) => (Some(&reason.0), None),
            Event::Ran { gpu_declined, .. } => (None, gpu_declined.as_ref().map(|reason| &reason.0)),
            Event::Forwarded => (None, None),
        };
        json!({
            "operator": record.label(),
            "backend": record.backend(),
            "calls": record.calls,
            "rows": record.rows,
            "seconds": record.seconds,
            "declined": declined,
            "gpu_declined": gpu_declined,
        })
    };
    let operator = |(id, entry): (usize, &Entry)| {
        let guarded =
            entry.guarded.iter().map(|(operator, guard)| json!({ "operator": operator, "guard": guard }));
        json!({
            "id": id,
            "name": entry.name,
            "table": entry.table,
            "columns": entry.columns,
            "program": entry.place.as_ref().map(|(program, _)| program),
            "line": entry.place.as_ref().map(|(_, line)| line),
            "stage": entry.stage,
            "within": entry.within.map(|(id, _)| id),
            "joins": entry.remarks.joins,
            "inputs": entry.inputs,
            "detail": entry.detail,
            "guarded": Vec::from_iter(guarded),
            "fallback": entry.fallback,
            "pipelined_into": entry.pipelined_into,
            "placement": (!entry.placement.is_empty()).then_some(&entry.placement),
            "no_kernel": entry.remarks.no_kernel,
            "ran": plan.profile.map(|_| Vec::from_iter(entry.records.iter().map(record))),
        })
    };
    let results = listing.results.iter().map(|(table, id)| json!({ "table": table, "id": id }));
    let names = |paths: &[PathBuf]| Vec::from_iter(paths.iter().map(|path| path.display().to_string()));
    let plan = json!({
        "operators": Vec::from_iter((1..).zip(&listing.entries).map(operator)),
        "results": Vec::from_iter(results),
        "reads": names(&plan.files.reads),
        "reads_computed_names": plan.files.reads_computed_names,
        "writes": names(&plan.files.writes),
        "rewrites": plan.rewrites,
    });
    format!("{plan:#}\n")
}

pub(super) fn dot(listing: &Listing, plan: &Explanation) -> String {
    // Graphviz reads backslash escapes and HTML entities in a label.
    let label = |text: &str| {
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n")
    };
    let mut dot = String::from("digraph plan {\n  node [shape=box];\n");
    for (number, entry) in (1..).zip(&listing.entries) {
        let heading = format!("#{number} {}\nstage {}", entry.heading(), entry.stage);
        let _ = writeln!(
            dot,
            "  n{number} [label=\"{}\"];",
            label(&[vec![heading], entry.notes()].concat().join("\n"))
        );
        for input in &entry.inputs {
            let _ = writeln!(dot, "  n{input} -> n{number};");
        }
    }
    for (index, (name, number)) in listing.results.iter().enumerate() {
        let _ =
            writeln!(dot, "  r{index} [shape=oval, label=\"{}\"];\n  n{number} -> r{index};", label(name));
    }
    if let lines @ [_, ..] = &Vec::from_iter(plan.files.lines())[..] {
        let _ = writeln!(dot, "  files [shape=note, label=\"{}\"];", label(&lines.join("\n")));
    }
    if let Some(rewrites) = plan.rewrites {
        let _ = writeln!(dot, "  label=\"{}\";", label(&counted(rewrites).collect::<Vec<_>>().join("\n")));
    }
    dot + "}\n"
}

impl Entry {
    /// Such as `Rank(v, r) = select (v, r) :- Score#4(v, r)  [pagerank:9]`.
    fn heading(&self) -> String {
        let columns =
            if self.columns.is_empty() { String::new() } else { format!("({})", list(&self.columns)) };
        let table = self.table.as_deref().filter(|table| self.columns.is_empty() || is_declared(table));
        let head = table.unwrap_or_default().to_owned() + &columns;
        let head = if head.is_empty() { head } else { head + " = " };
        let place = self.place.as_ref().map(|(program, line)| format!("  [{program}:{line}]"));
        format!("{head}{} {}", self.name, self.detail).trim_end().to_owned() + &place.unwrap_or_default()
    }

    /// How it would run, and then how it did.
    fn notes(&self) -> Vec<String> {
        let mut method = Vec::from_iter(self.remarks.joins.iter().map(ToString::to_string));
        method.extend((self.name == "reduce").then(|| "hash aggregation".to_owned()));
        method.extend(self.pipelined_into.map(|consumer| format!("pipelined into #{consumer}")));
        let mut choices =
            Vec::from_iter(self.guarded.iter().map(|(operator, guard)| format!("{operator} if {guard}")));
        choices.extend(match (&choices[..], &method[..]) {
            ([], []) => None,
            ([], _) => Some(list(method)),
            (_, []) => Some(format!("else {}", list(&self.fallback))),
            _ => Some(format!("else {}: {}", list(&self.fallback), list(method))),
        });
        let mut notes = Vec::from_iter((!choices.is_empty()).then(|| choices.join("; ")));
        notes.extend(self.placement.lines().map(str::to_owned));
        notes.extend(self.remarks.no_kernel.map(|reason| format!("no kernel: {reason}")));
        notes.extend(self.records.iter().map(outcome));
        notes
    }
}

fn outcome(record: &Record) -> String {
    let Record { calls, rows, seconds, .. } = *record;
    let (label, times) = (record.label(), if calls <= 1 { String::new() } else { format!(" {calls} times") });
    let figures = format!("{rows} row{}, {:.3} ms", if rows == 1 { "" } else { "s" }, seconds * 1e3);
    match (&record.event, record.backend()) {
        (Event::Declined(reason), _) => format!("{label} declined{times}: {}", reason.0),
        (Event::Ran { gpu_declined: Some(reason), .. }, _) => {
            format!("ran {label}{times} on the cpu: {figures}; the gpu declined: {}", reason.0)
        }
        (_, Some(backend)) => format!("ran {label}{times} on the {backend}: {figures}"),
        (_, None) => format!("ran {label}{times}: {figures}"),
    }
}

impl Files {
    fn lines(&self) -> impl Iterator<Item = String> {
        let line = |verb, path: &PathBuf| format!("{verb} {}", path.display()).replace('\n', "\\n");
        let computed = self.reads_computed_names.then(|| "reads files whose names it computes".to_owned());
        let reads = self.reads.iter().map(move |path| line("reads", path)).chain(computed);
        reads.chain(self.writes.iter().map(move |path| line("writes", path)))
    }
}

/// A line for each run of one rewrite.
fn counted(rewrites: &[String]) -> impl Iterator<Item = String> {
    rewrites.chunk_by(String::eq).map(|run| match run.len() {
        1 => format!("rewrite: {}", run[0]),
        times => format!("rewrite: {}, {times} times", run[0]),
    })
}

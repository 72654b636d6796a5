//! Runs the shell commands of the manual, and follows its links.
//!
//! A page's `sh` blocks run in order, as one script, in a folder that holds `datasets/` and `examples/`.
//! A block marked `file=NAME` is written there first. One marked `no_run` needs something from outside,
//! so only its `graphq` arguments and the paths of its tools are checked. One marked `output` is what the
//! `sh` block before it prints, but for spacing, and `...` there stands for any text.
#![cfg(all(unix, feature = "cli", feature = "cluster", feature = "gpu", feature = "parquet"))]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use rayon::prelude::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const GRAPHQ: &str = env!("CARGO_BIN_EXE_graphq");

/// Lets a measurement's command give its true size.
const GRAPHQ_ON_SMALL_GRAPHS: &str = r#"#!/usr/bin/env bash
arguments=()
for argument; do
    [[ ${previous-} == --scale ]] && argument=8
    arguments+=("$argument")
    previous=$argument
done
exec "$GRAPHQ" "${arguments[@]}"
"#;

#[derive(Default)]
struct Page {
    path: PathBuf,
    blocks: Vec<Block>,
    links: Vec<String>,
    anchors: Vec<String>,
}

struct Block {
    /// The words after the fence. An indented block has none.
    marks: Vec<String>,
    text: String,
}

impl Page {
    fn read(path: PathBuf) -> Self {
        let markdown = fs::read_to_string(&path).unwrap();
        let (mut page, mut marks, mut text) = (Self { path, ..Self::default() }, Vec::new(), String::new());
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    if let CodeBlockKind::Fenced(words) = kind {
                        marks = words.split_whitespace().map(String::from).collect();
                    }
                }
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push(Block { marks: std::mem::take(&mut marks), text: text.clone() })
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string())
                }
                Event::Text(piece) | Event::Code(piece) => text += &piece,
                _ => {}
            }
        }
        page
    }

    fn script(&self) -> String {
        let runs = self.blocks.iter().enumerate().filter(|(_, block)| block.marks == ["sh"]);
        runs.map(|(at, block)| format!("{{\n{}}} > ~/.output-{at}\n", block.text)).collect()
    }
}

fn is_shown_as(printed: &str, shown: &str) -> bool {
    let spaced = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
    let [printed, shown] = [printed, shown].map(|text| Vec::from_iter(text.lines().map(spaced)).join("\n"));
    let pattern = Vec::from_iter(shown.split("...").map(glob::Pattern::escape)).join("*");
    glob::Pattern::new(&pattern).unwrap().matches(&printed)
}

/// As GitHub spells a heading in a link.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|&letter| letter.is_alphanumeric() || " -_".contains(letter));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

fn pages() -> Vec<Page> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "CHANGELOG.md", "datasets/README.md"].map(|name| Path::new(ROOT).join(name));
    docs.chain(others)
        .filter(|path| path.extension().is_some_and(|end| end == "md"))
        .map(Page::read)
        .collect()
}

fn run(page: &Page) {
    let folder = tempfile::tempdir().unwrap();
    let binaries = folder.path().join("target/release");
    fs::create_dir_all(&binaries).unwrap();
    fs::write(binaries.join("graphq"), GRAPHQ_ON_SMALL_GRAPHS).unwrap();
    fs::set_permissions(binaries.join("graphq"), fs::Permissions::from_mode(0o755)).unwrap();
    for shared in ["datasets", "examples"] {
        symlink(Path::new(ROOT).join(shared), folder.path().join(shared)).unwrap();
    }
    for Block { marks, text } in &page.blocks {
        if let Some(name) = marks.iter().find_map(|mark| mark.strip_prefix("file=")) {
            fs::write(folder.path().join(name), text).unwrap();
        }
    }
    let output = Command::new("bash")
        .args(["-euxo", "pipefail", "-c", &page.script()])
        .current_dir(&folder)
        .env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()))
        .env("GRAPHQ", GRAPHQ)
        .env("HOME", folder.path())
        .stdin(Stdio::null())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}:\n{}", page.path.display(), String::from_utf8_lossy(&output.stderr));
    for (at, shown) in page.blocks.iter().enumerate().filter(|(_, block)| block.marks == ["text", "output"]) {
        let printed = fs::read_to_string(folder.path().join(format!(".output-{}", at - 1))).unwrap();
        assert!(
            is_shown_as(&printed, &shown.text),
            "{}:\n{}is not\n{printed}",
            page.path.display(),
            shown.text
        );
    }
}

#[test]
fn each_command_runs() {
    let pages: Vec<Page> = pages().into_iter().filter(|page| !page.script().is_empty()).collect();
    assert!(!pages.is_empty());
    pages.par_iter().for_each(run);
}

#[test]
fn a_command_that_cannot_run_here_is_marked_and_well_formed() {
    for Page { path, blocks, .. } in pages() {
        for Block { marks, text } in blocks.iter().filter(|block| block.marks != ["sh"]) {
            for line in text.replace("\\\n", " ").lines() {
                let words = line.split(['#', '|', '>', '&']).next().unwrap().split_whitespace();
                let words: Vec<&str> = words.collect();
                let is_right = match words[..] {
                    ["graphq" | "target/release/graphq", ref arguments @ ..]
                        if !line.starts_with("graphq>") =>
                    {
                        let parse = Command::new(GRAPHQ).args(arguments).arg("--help").output();
                        parse.unwrap().status.success()
                    }
                    [tool, ..] if tool.starts_with("tools/") => Path::new(ROOT).join(tool).exists(),
                    ["cargo" | "pip" | "python", ..] => true,
                    _ => continue,
                };
                assert!(is_right && marks == &["sh", "no_run"], "{}: {line}", path.display());
            }
        }
    }
}

#[test]
fn each_link_leads_somewhere() {
    for page in pages() {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let arrives = target.exists()
                && (heading.is_empty() || Page::read(target).anchors.iter().any(|own| own == heading));
            assert!(arrives, "{}: {link}", page.path.display());
        }
    }
}

//! Holds the source to the code map in docs/architecture.md.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

const ROOT: &str = include_str!("../src/lib.rs");

#[test]
fn a_layer_imports_only_from_those_below_it() {
    let (depths, exports) = (depths(), exports());
    let bottom = depths.values().max().unwrap();
    let mut faults = Vec::new();
    for entry in fs::read_dir("src").unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        let depth = match depths.get(module) {
            Some(&depth) => depth,
            None if path.is_dir() => panic!("the code map lacks `{module}/`"),
            // A file beside the folders serves every layer, so it may know only the lowest.
            None => bottom - 1,
        };
        for (file, name) in imports(&path) {
            let home = exports.get(&*name).copied().unwrap_or(&name);
            if home != module && depths.get(home).is_some_and(|&other| other <= depth) {
                faults.push(format!("{file} uses `{name}`, of `{home}/`"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_command_names_only_public_items() {
    let (exports, imports) = (exports(), imports(Path::new("src/cli")));
    assert!(imports.iter().any(|(_, name)| name == "Engine"));
    for (file, name) in imports {
        let is_public = exports.contains_key(&*name) || ROOT.contains(&format!("pub mod {name};"));
        assert!(is_public, "{file} uses the private `{name}`");
    }
}

#[test]
fn the_parts_of_the_executor_import_no_cycle() {
    let root = include_str!("../src/exec/mod.rs");
    let mut homes = HashMap::new();
    for path in root.split("use ").skip(1).filter_map(|rest| rest.split(';').next()) {
        let members = path.strip_prefix('{').map_or_else(|| vec![path], members);
        for (part, names) in members.into_iter().filter_map(|member| member.trim().split_once("::")) {
            homes.extend(words(names).map(|name| (name, part)));
        }
    }
    let mut needs: HashMap<String, Vec<String>> = HashMap::new();
    for entry in fs::read_dir("src/exec").unwrap() {
        let path = entry.unwrap().path();
        let part = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let mut names = Vec::new();
        for (file, code) in sources(&path) {
            // As many `super`s as lead from this file to `exec`.
            let depth = file.matches('/').count() - 1 - usize::from(file.ends_with("/mod.rs"));
            let paths = code.split("crate::exec::").skip(1);
            let supers = "super::".repeat(depth);
            let relative = code.split(&supers).skip(1).filter(|_| depth > 0);
            names.extend(paths.chain(relative).flat_map(first_names).map(str::to_owned));
        }
        let parts = names.iter().map(|name| homes.get(&**name).map_or(name.clone(), ToString::to_string));
        needs.insert(part.clone(), parts.filter(|other| *other != part).collect());
    }
    assert!(
        needs["executor"].contains(&"relation".to_owned()) && needs["vertex"].contains(&"context".to_owned())
    );
    while let Some(leaf) = needs.keys().find(|part| needs[*part].iter().all(|need| !needs.contains_key(need)))
    {
        needs.remove(&leaf.clone());
    }
    assert!(needs.is_empty(), "these are on a cycle, or import one: {needs:?}");
}

/// Each folder's row in the code map, from the top.
fn depths() -> HashMap<&'static str, usize> {
    let (_, map) = include_str!("../docs/architecture.md").split_once("| Folder of `src/`").unwrap();
    let rows = map.lines().skip(2).map_while(|row| row.split('|').nth(1));
    rows.enumerate().flat_map(|(depth, cell)| words(cell).map(move |folder| (folder, depth))).collect()
}

/// The module of each name that the crate's root exports.
fn exports() -> HashMap<&'static str, &'static str> {
    let uses = ROOT.split("pub use ").skip(1).filter_map(|rest| rest.split_once(';')?.0.split_once("::"));
    uses.flat_map(|(module, names)| words(names).map(move |name| (name, module))).collect()
}

/// Each file under `path` with each name that follows a `crate::` in it.
fn imports(path: &Path) -> Vec<(String, String)> {
    let names = |(file, code): (String, String)| {
        let names = code.split("crate::").skip(1).flat_map(first_names);
        Vec::from_iter(names.map(|name| (file.clone(), name.to_owned())))
    };
    sources(path).into_iter().flat_map(names).collect()
}

/// Each file under `path` with its code. Tests may import anything, and are left out.
fn sources(path: &Path) -> Vec<(String, String)> {
    if matches!(path.file_stem().unwrap().to_str(), Some("tests" | "fixtures")) {
        return Vec::new();
    }
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| sources(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    let code = lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
    vec![(path.display().to_string(), code)]
}

/// `a` of the path `a::b`, and `a` and `c` of the group `{a::b, c::{d, e}}`.
fn first_names(path: &str) -> Vec<&str> {
    let members = path.strip_prefix('{').map_or_else(|| vec![path], members);
    members.into_iter().filter_map(|member| words(member).next()).collect()
}

/// The paths of a group, given what follows its `{`.
fn members(group: &str) -> Vec<&str> {
    let mut depth = 0;
    let members = group.split(';').next().unwrap().split(|letter| {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        letter == ',' && depth == 0
    });
    members.collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

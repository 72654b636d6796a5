//! Whole files: the program itself, and those that it uses, each in a scope of its own.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::{File, Resolver};
use crate::error::{Error, Result, Source};
use crate::formats::read_program;
use crate::rules::program::{Item, Names, TableId};
use crate::rules::syntax::ast::{Name, Statement};
use crate::rules::syntax::parse;
use crate::syntax::refuse;

/// A file that uses itself reaches this at once.
const DEEPEST_USE: usize = 16;
/// Each level of `use` can multiply the size of the program.
const MOST_USES: usize = 1000;

impl Resolver<'_> {
    /// `offer` gives the table, if any, that fills one which the file declares and never writes.
    pub(super) fn file(
        &mut self,
        source: Source,
        file: &mut File,
        mut offer: impl FnMut(&mut Self, &Arc<str>) -> Option<TableId>,
    ) -> Result<Vec<Item>> {
        let statements = parse(&Arc::new(source))?;
        let (mut declared, mut written) = (Vec::new(), HashSet::new());
        list_tables(&statements, &mut declared, &mut written);
        let inputs = declared.into_iter().filter(|name| !written.contains(name));
        file.offered = inputs.filter_map(|name| Some((name.clone(), offer(self, name)?))).collect();
        self.defaults(&statements, file)?;
        self.statements(statements, file)
    }

    /// A default holds for the whole file. One from the file's user overrides it, but not its type.
    fn defaults(&mut self, statements: &[Statement], file: &mut File) -> Result<()> {
        let mut declared = HashSet::new();
        let defaults = &mut Arc::make_mut(&mut file.names).defaults;
        for statement in statements {
            let Statement::Parameter(Name { text: name, span }, own) = statement else { continue };
            if !declared.insert(name) {
                return Err(refuse(span, format!("`{name}` already has a default"), "remove one of them"));
            }
            let given = defaults.get(name).unwrap_or(own);
            let value = given.converted(&own.ty()).ok_or_else(|| {
                let message =
                    format!("the parameter `{name}` has type {}, which cannot hold `{given}`", own.ty());
                refuse(span, message, "change its default in the program that uses this one")
            })?;
            defaults.insert(name.clone(), value);
            self.parameters.declare(name);
        }
        Ok(())
    }

    pub(super) fn bundled(&self, name: &Name) -> Result<Source> {
        let Some(text) = (self.environment.bundled)(&name.text) else {
            let help = "`graphq algorithms` lists them; a file is used like `use \"path.dl\".`";
            return Err(refuse(&name.span, format!("no bundled program is called `{}`", name.text), help));
        };
        Ok(Source { name: name.text.to_string(), text: text.into() })
    }

    /// Runs a program in a scope of its own, and brings in the table of its last rule.
    pub(super) fn used(&mut self, source: Source, name: &Name, file: &mut File) -> Result<Vec<Item>> {
        self.uses += 1;
        if file.depth == DEEPEST_USE || self.uses > MOST_USES {
            let message = format!("too many programs are used on the way to `{}`", name.text);
            return Err(refuse(&name.span, message, "a program cannot use itself, even through others"));
        }
        let names = Arc::new(Names { defaults: file.names.defaults.clone(), ..Names::default() });
        let mut inner = File { names, depth: file.depth + 1, ..File::default() };
        let mut items = self.file(source, &mut inner, |resolver, name| resolver.find(name, file))?;
        items.retain(|item| !matches!(item, Item::Query(..)));
        let Some(result) = inner.last else {
            let help = "`use` brings in the table of a program's last rule";
            return Err(refuse(&name.span, format!("`{}` has no rule", name.text), help));
        };
        // It replaces any table of that name, which therefore has to be met.
        let name = self.tables[result].name.clone();
        self.find(&name, file);
        Arc::make_mut(&mut file.names).tables.insert_mut(name, result);
        file.last = Some(result);
        Ok(items)
    }
}

/// Reads a used file, relative to the one that names it.
pub(super) fn read(path: &Name) -> Result<Source> {
    let file = Path::new(&path.span.source.name).with_file_name("").join(&*path.text);
    let text = std::fs::File::open(&file).map_err(Error::from).and_then(read_program).map_err(|error| {
        let message = format!("cannot read {}: {}", file.display(), error.message());
        refuse(&path.span, message, "the path is relative to the file that holds the `use`")
    })?;
    Ok(Source { name: file.display().to_string(), text })
}

fn list_tables<'a>(
    statements: &'a [Statement],
    declared: &mut Vec<&'a Arc<str>>,
    written: &mut HashSet<&'a Arc<str>>,
) {
    for statement in statements {
        match statement {
            Statement::Declaration(declaration) => declared.push(&declaration.name.text),
            Statement::Rule(rule) => _ = written.insert(&rule.head.table.text),
            Statement::Loop(inner) => list_tables(&inner.body, declared, written),
            _ => {}
        }
    }
}

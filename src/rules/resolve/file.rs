//! Whole files: the program itself, and those that it uses, each in a scope of its own.

use std::path::Path;
use std::sync::Arc;

use super::arguments::require_known;
use super::survey::Survey;
use super::{File, Resolver};
use crate::error::{Error, Result, Source};
use crate::formats::read_program;
use crate::rules::VIEWS;
use crate::rules::program::{Item, Names, TableId};
use crate::rules::syntax::ast::{Name, Statement, Use};
use crate::rules::syntax::{outline, parse};
use crate::rules::table::{Contents, Table};
use crate::syntax::{refuse, require_distinct};

/// A file that uses itself reaches this at once.
const DEEPEST_USE: usize = 16;
/// Each level of `use` can multiply the size of the program.
const MOST_USES: usize = 1000;

impl Resolver<'_> {
    /// `import` finds the outer table, if any, for one that the file declares and never writes.
    pub(super) fn file(
        &mut self,
        statements: Vec<Statement>,
        file: &mut File,
        mut import: impl FnMut(&mut Self, &Arc<str>) -> Option<TableId>,
    ) -> Result<Vec<Item>> {
        let Survey { declared, written, .. } = Survey::of(&statements);
        let has_graph = self.environment.graph.is_some();
        let is_view = |name: &str| has_graph && VIEWS.contains(&name);
        let mut inputs =
            Vec::from_iter(declared.into_iter().filter(|name| !written.contains_key(name) && !is_view(name)));
        inputs.sort_unstable();
        // A changed `Edge` or `Node` holds in every scope, so a file passes it on even without declaring it.
        inputs.extend(VIEWS.into_iter().filter(|name| is_view(name)).map(Arc::from));
        // What a `use` names comes first.
        inputs.retain(|name| !file.imports.contains_key(name));
        for name in inputs {
            let imported = import(self, &name).filter(|&id| !self.is_graph_view(id));
            file.imports.extend(imported.map(|id| (name, id)));
        }
        Arc::make_mut(&mut file.names).has_own_edges =
            file.imports.contains_key("Edge") || written.contains_key("Edge");
        self.defaults(&statements, file)?;
        self.statements(statements, file)
    }

    /// A default holds for the whole file. One in the program that uses the file overrides its value, but not
    /// its type.
    fn defaults(&mut self, statements: &[Statement], file: &mut File) -> Result<()> {
        let declared = statements.iter().filter_map(Statement::as_default);
        require_distinct(declared.clone().map(|(name, _)| name), "parameter")?;
        let Names { defaults, passed, .. } = Arc::make_mut(&mut file.names);
        for (Name { text: name, span }, own) in declared {
            let given = defaults.get(name).unwrap_or(own);
            let value = given.converted(&own.ty()).ok_or_else(|| {
                let message =
                    format!("the parameter `{name}` has type {}, which cannot hold `{given}`", own.ty());
                refuse(span, message, "change its default in the program that uses this one")
            })?;
            defaults.insert(name.clone(), value);
            let caller = passed.get(name).map_or(Some(name), |passed| passed.from.as_ref());
            caller.into_iter().for_each(|name| self.compiled.parameters.declare(name));
        }
        Ok(())
    }

    fn bundled(&self, name: &Name) -> Result<Source> {
        let Some(text) = (self.environment.bundled)(&name.text) else {
            let help = "`graphq algorithms` lists them; a file is used like `use \"path.dl\".`";
            return Err(refuse(&name.span, format!("no bundled program is called `{}`", name.text), help));
        };
        Ok(Source { name: name.text.to_string(), text: text.into() })
    }

    /// Runs a program in a scope of its own, and brings in the table of its last rule.
    pub(super) fn used(&mut self, used: &Use, file: &mut File) -> Result<Vec<Item>> {
        let name = &used.program;
        let source = if used.is_file { read(name)? } else { self.bundled(name)? };
        self.compiled.used_files.extend(used.is_file.then(|| source.name.clone().into()));
        self.uses += 1;
        if file.depth == DEEPEST_USE || self.uses > MOST_USES {
            let message = format!("too many programs are used on the way to `{}`", name.text);
            return Err(refuse(&name.span, message, "a program cannot use itself, even through others"));
        }
        let (Names { defaults, passed, .. }, source) = (Names::clone(&file.names), Arc::new(source));
        let names = Arc::new(Names { defaults, passed, ..Names::default() });
        let (mut inner, statements) =
            (File { names, depth: file.depth + 1, ..File::default() }, parse(&source)?);
        let first_parameter = self.used_parameters.len();
        self.used_parameters.extend(outline(&source.text).parameters);
        self.used_parameters
            .extend(statements.iter().filter_map(Statement::as_default).map(|it| it.0.text.to_string()));
        self.pass_arguments(used, &statements, file, &mut inner)?;
        let (vertices, id_kind) = self.give_graph(&name.span, file, &mut inner)?.unzip();
        let import = |resolver: &mut Self, name: &Arc<str>| {
            resolver
                .find(name, file)
                .or_else(|| file.imports.get(name).copied().filter(|_| VIEWS.contains(&&**name)))
        };
        let mut items = Vec::from_iter(vertices);
        items.extend(self.file(statements, &mut inner, import)?);
        for (parameter, _) in used.arguments.iter().filter(|(_, value)| value.as_variable().is_none()) {
            let known = self.used_parameters[first_parameter..].iter().map(String::as_str);
            require_known(parameter, "parameter", known.filter(|&it| it != "N").collect(), used)?;
        }
        items.retain(|item| !matches!(item, Item::Query(..)));
        let Some(result) = inner.last else {
            let help = "`use` brings in the table of a program's last rule";
            return Err(refuse(&name.span, format!("`{}` has no rule", name.text), help));
        };
        let result = id_kind.map_or(result, |kind| self.with_ids(result, &kind, &mut items));
        self.bring_in(result, used, file)?;
        Ok(items)
    }

    /// A result replaces a table of its name, unless that would lose this text's rows or loaded ones.
    fn bring_in(&mut self, result: TableId, used: &Use, file: &mut File) -> Result<()> {
        if let Some(alias) = &used.alias {
            self.tables[result].rename(&alias.text);
        }
        let name = self.tables[result].name.clone();
        // A result called `Edge` or `Node` was computed from the outer one, and so may replace it.
        let has_graph = self.environment.graph.is_some() || file.names.vertices.is_some();
        let is_given = used.arguments.iter().any(|(name, _)| &*name.text == "Edge");
        let is_graph = used.alias.is_none() && has_graph && !is_given && VIEWS.contains(&&*name);
        let earlier = self.inherit(&name, file).or_else(|| file.names.tables.get(&name).copied());
        let is_needed = |id: TableId| {
            self.written.contains(&id)
                || self.tables[id].has_loaded_rows()
                || file.depth == 0 && self.has_input(&name)
        };
        if earlier.is_some_and(is_needed) && !is_graph {
            let message = format!("the result of `{}` would replace the rows of `{name}`", used.program.text);
            let help =
                format!("end the `use` with `as Other.` to give it another name, or `drop {name}.` first");
            return Err(refuse(&used.program.span, message, help));
        }
        file.name(name, result);
        file.last = Some(result);
        Ok(())
    }
}

impl Table {
    fn rename(&mut self, name: &Arc<str>) {
        // Its rules alone fill it, even if the new name is that of a view.
        if self.contents == Contents::Unwritten && !self.is_view() {
            self.contents = Contents::Empty;
        }
        self.spelling = self.spelling.replacen(&*self.name, name, 1);
        self.name = name.clone();
        self.savepoints.iter_mut().for_each(|savepoint| savepoint.table.rename(name));
    }
}

/// Reads a used file, relative to the one that names it.
fn read(path: &Name) -> Result<Source> {
    let file = Path::new(&path.span.source.name).with_file_name("").join(&*path.text);
    let text = std::fs::File::open(&file).map_err(Error::from).and_then(read_program).map_err(|error| {
        let message = format!("cannot read {}: {}", file.display(), error.message());
        refuse(&path.span, message, "the path is relative to the file that holds the `use`")
    })?;
    Ok(Source { name: file.display().to_string(), text })
}

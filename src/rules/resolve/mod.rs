//! Walks the statements: declares tables, expands `use`, and cuts the rules into blocks.

mod declare;
mod file;
mod lookup;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use self::declare::declare;
use self::file::read;
use super::Environment;
use super::aggregate::Aggregate;
use super::parameter::Parameters;
use super::program::{CounterId, Item, Loop, Names, Rule, TableId};
use super::syntax::ast::{self, Form, Name, Statement};
use super::table::{Contents, Table};
use crate::error::{Error, Result, Source};
use crate::storage::Value;
use crate::syntax::{refuse, suggestion};

pub(super) struct Program {
    pub tables: Vec<Table>,
    pub parameters: Parameters,
    pub items: Vec<Item>,
    /// The names at its end.
    pub names: Arc<Names>,
    pub last: Option<TableId>,
    /// Each name that was looked up in the catalog, and its table if there was one.
    pub met: BTreeMap<Arc<str>, Option<TableId>>,
    pub used_files: Vec<PathBuf>,
}

struct Resolver<'a> {
    environment: Environment<'a>,
    tables: Vec<Table>,
    parameters: Parameters,
    met: BTreeMap<Arc<str>, Option<TableId>>,
    pending_loads: Vec<(Arc<str>, bool)>,
    used_files: Vec<PathBuf>,
    counters: CounterId,
    uses: usize,
}

/// The state of one file: the program itself, or one that it uses.
#[derive(Default)]
struct File {
    names: Arc<Names>,
    builds_on_catalog: bool,
    /// The tables that fill those which this one declares and never writes.
    offered: HashMap<Arc<str>, TableId>,
    depth: usize,
    open_loops: Vec<Arc<str>>,
    /// Items that fill newly declared tables from outside.
    fills: Vec<Item>,
    last: Option<TableId>,
}

impl File {
    /// A table that is declared in a loop is filled ahead of that loop.
    fn fill_once(&mut self, items: &mut Vec<Item>) {
        if self.open_loops.is_empty() {
            items.append(&mut self.fills);
        }
    }
}

/// Items in order. Rules gather in a block until something ends it, and its queries come after it.
#[derive(Default)]
struct Sequence {
    items: Vec<Item>,
    rules: Vec<Rule>,
    queries: Vec<Item>,
}

impl Sequence {
    fn end_block(&mut self) -> &mut Vec<Item> {
        if !self.rules.is_empty() {
            self.items.push(Item::Block(std::mem::take(&mut self.rules)));
        }
        self.items.append(&mut self.queries);
        &mut self.items
    }
}

pub(super) fn resolve(source: Source, environment: Environment) -> Result<Program> {
    let mut resolver = Resolver {
        environment,
        tables: Vec::new(),
        met: BTreeMap::new(),
        parameters: Parameters::default(),
        pending_loads: environment.loads.to_vec(),
        counters: 0,
        uses: 0,
        used_files: Vec::new(),
    };
    let mut file = File { builds_on_catalog: !environment.fresh_scope, ..File::default() };
    let mut items = Vec::new();
    for (name, _) in environment.loads {
        items.extend(resolver.find(name, &mut file).and_then(|id| resolver.load(id)));
    }
    let offer =
        |resolver: &mut Resolver, name: &Arc<str>| environment.fresh_scope.then(|| resolver.meet(name))?;
    items.extend(resolver.file(source, &mut file, offer)?);
    if let Some((name, _)) = resolver.pending_loads.first() {
        let help = suggestion(name, resolver.known_names(&file), "the tables are");
        return Err(Error::program(format!("there is no table `{name}` to load rows into")).with_help(help));
    }
    let Resolver { tables, parameters, met, used_files, .. } = resolver;
    Ok(Program { tables, parameters, items, names: file.names, last: file.last, met, used_files })
}

impl Resolver<'_> {
    fn statements(&mut self, statements: Vec<Statement>, file: &mut File) -> Result<Vec<Item>> {
        let mut sequence = Sequence::default();
        for statement in statements {
            if !file.open_loops.is_empty() {
                check_repeatable(&statement)?;
            }
            match statement {
                Statement::Parameter(..) => {}
                Statement::Declaration(declaration) => {
                    let fill = self.declare(&declaration, file)?;
                    file.fills.extend(fill);
                }
                Statement::Rule(rule) => sequence.rules.push(self.rule(rule, file)?),
                Statement::Query(atom) => {
                    self.require(&atom.table, file)?;
                    sequence.queries.push(Item::Query(atom, file.names.clone()));
                }
                Statement::Clear(name) => sequence.end_block().push(self.clear(&name, file)?),
                Statement::Drop(name) => {
                    self.require(&name, file)?;
                    Arc::make_mut(&mut file.names).tables.remove_mut(&name.text);
                    sequence.end_block();
                }
                Statement::UseBundled(name) => {
                    sequence.end_block().extend(self.used(self.bundled(&name)?, &name, file)?);
                }
                Statement::UseFile(path) => {
                    let source = read(&path)?;
                    self.used_files.push(source.name.clone().into());
                    sequence.end_block().extend(self.used(source, &path, file)?);
                }
                Statement::Loop(syntax) => {
                    let item = self.for_loop(syntax, file)?;
                    file.fill_once(sequence.end_block());
                    sequence.items.push(item);
                }
            }
            file.fill_once(&mut sequence.items);
        }
        Ok(std::mem::take(sequence.end_block()))
    }

    fn add(&mut self, table: Table, file: &mut File) -> TableId {
        Arc::make_mut(&mut file.names).tables.insert_mut(table.name.clone(), self.tables.len());
        self.tables.push(table);
        self.tables.len() - 1
    }

    /// Declares a table, and gives the item that fills it from outside, if any does.
    fn declare(&mut self, declaration: &ast::Declaration, file: &mut File) -> Result<Option<Item>> {
        let Name { text: name, span } = &declaration.name;
        if let Some(known) = self.find(name, file) {
            if self.tables[known].spelling == declaration.spelling {
                return Ok(None);
            }
            let help = format!("use another name, or forget the first with `drop {name}.`");
            return Err(refuse(span, format!("`{name}` is already declared differently"), help));
        }
        let table = declare(declaration, self.environment.graph, |bound| self.bound(bound, &file.names))?;
        let is_view = table.is_view() && self.environment.graph.is_some();
        let to = self.add(table, file);
        if file.depth == 0
            && let Some(load) = self.load(to)
        {
            return Ok(Some(load));
        }
        let Some(&from) = file.offered.get(name).filter(|_| !is_view) else { return Ok(None) };
        // Rows that the user counts one by one must not become fewer on the way in.
        let keeps_repeats = self.tables[from].multiset && !self.tables[to].is_edge_pairs();
        self.tables[to].multiset |= keeps_repeats;
        Ok(Some(Item::Import { from, to }))
    }

    fn load(&mut self, id: TableId) -> Option<Item> {
        let table = &mut self.tables[id];
        let (_, keeps_repeats) = self.pending_loads.extract_if(.., |(name, _)| *name == table.name).last()?;
        table.multiset |= keeps_repeats;
        if table.contents == Contents::Unwritten {
            table.contents = Contents::Empty;
        }
        Some(Item::Load(id))
    }

    fn bound(&mut self, bound: &ast::Expr, names: &Names) -> Result<i64> {
        let (base, offset) = bound.split_offset();
        let base = match base.map(|base| (&base.form, &base.span)) {
            None => Some(Value::Int(0)),
            Some((Form::Dollar(name), span)) => {
                Some(self.parameters.fix(names.parameter(name, None, span), self.environment)?)
            }
            Some(_) => None,
        };
        base.and_then(|base| (i128::from(base.as_i64()?) + offset).try_into().ok()).ok_or_else(|| {
            refuse(&bound.span, "the end of a range must be an integer", "write it like `99`, `$N` or `$N-1`")
        })
    }

    fn rule(&mut self, syntax: ast::Rule, file: &mut File) -> Result<Rule> {
        self.require(&syntax.head.table, file)?;
        self.require_atoms(&syntax.body, file)?;
        let id = file.names.table_of(&syntax.head, &self.tables)?;
        let table = &mut self.tables[id];
        // A plain rule contributes to an aggregate wherever that is written, so it must be known first.
        let aggregate = Aggregate::of_head(&syntax.head, table, self.environment.functions)?;
        if let (Some(aggregate), None) = (aggregate, table.pass) {
            table.set_aggregate(None, &aggregate, &syntax.head.span)?;
        }
        file.last = Some(id);
        Ok(Rule { table: id, syntax, names: file.names.clone() })
    }

    /// Outside a loop the table starts afresh, so that it may take another aggregate.
    fn clear(&mut self, name: &Name, file: &mut File) -> Result<Item> {
        let mut id = self.require(name, file)?;
        if file.open_loops.is_empty() {
            let mut table = self.tables[id].clone();
            let accumulates = table.accumulator().is_some();
            table.aggregates.retain(|pass, _| accumulates && pass.is_none());
            table.contents = Contents::Empty;
            let fresh = self.add(table, file);
            file.last = file.last.map(|last| if last == id { fresh } else { last });
            id = fresh;
        }
        Ok(Item::Clear(id))
    }

    fn for_loop(&mut self, syntax: ast::Loop, file: &mut File) -> Result<Item> {
        let ast::Loop { counter: Name { text: name, span }, start, end, body, until } = syntax;
        if file.open_loops.contains(&name) {
            return Err(refuse(&span, format!("an outer loop already counts `{name}`"), "use another name"));
        }
        let (counter, names_before) = (self.counters, file.names.clone());
        self.counters += 1;
        Arc::make_mut(&mut file.names).counters.insert(name.clone(), counter);
        let counters = file.names.counters.clone();
        file.open_loops.push(name);
        let body = self.statements(body, file)?;
        file.open_loops.pop();
        self.require_atoms(until.as_deref().unwrap_or_default(), file)?;
        let names_after = file.names.clone();
        // The counter of an inner loop has no value if this one never runs.
        Arc::make_mut(&mut file.names).counters = counters;
        Ok(Item::Loop(Box::new(Loop {
            counter,
            bounds: [start, end],
            names_before,
            body,
            until,
            names_after,
        })))
    }
}

fn check_repeatable(statement: &Statement) -> Result<()> {
    let (span, keyword) = match statement {
        Statement::Rule(_) | Statement::Declaration(_) | Statement::Clear(_) | Statement::Loop(_) => {
            return Ok(());
        }
        Statement::Query(atom) => (&atom.span, "?-"),
        Statement::Drop(name) => (&name.span, "drop"),
        Statement::Parameter(name, _) => (&name.span, "param"),
        Statement::UseBundled(name) | Statement::UseFile(name) => (&name.span, "use"),
    };
    Err(refuse(span, format!("`{keyword}` cannot be inside a loop"), "move it before or after the loop"))
}

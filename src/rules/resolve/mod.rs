//! Walks the statements: declares tables, expands `use`, and cuts the rules into blocks.

mod arguments;
mod declare;
mod file;
mod lookup;
mod replace;
mod rerun;
mod survey;
mod table;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use self::survey::Survey;
use super::aggregate::Aggregate;
use super::program::{CounterId, Item, Loop, Names, Rule, TableId};
use super::subquery::row_tables;
use super::syntax::ast::{self, Literal, ROW_NUMBER, Severity, Statement};
use super::syntax::{atoms_in, parse};
use super::table::{Column, Table};
use super::{Compiled, Environment};
use crate::error::{Error, Result, Source};
use crate::storage::Type;
use crate::syntax::{refuse, suggestion};

pub(super) struct Program {
    pub tables: Vec<Table>,
    pub items: Vec<Item>,
    /// The tables that have a name at its end, each with whether it is the catalog's own.
    pub named: Vec<(TableId, bool)>,
    /// The table of each `error` and `note`.
    pub messages: BTreeMap<TableId, Severity>,
    /// Still without plans.
    pub compiled: Compiled,
}

struct Resolver<'a> {
    environment: Environment<'a>,
    tables: Vec<Table>,
    compiled: Compiled,
    /// Each name that was looked up in the catalog, and its table if there was one.
    looked_up: BTreeMap<Arc<str>, Option<TableId>>,
    pending_loads: Vec<(Arc<str>, bool)>,
    counters: CounterId,
    uses: usize,
    /// Those of the programs used so far, in order.
    used_parameters: Vec<String>,
    /// What the program itself declares and writes, without the programs that it uses.
    survey: Survey,
    /// The tables that a statement so far has written.
    written: HashSet<TableId>,
    messages: BTreeMap<TableId, Severity>,
}

/// The state of one file: the program itself, or one that it uses.
#[derive(Default)]
struct File {
    names: Arc<Names>,
    builds_on_catalog: bool,
    /// For each table that this file declares and never writes, the outer table that supplies its rows.
    imports: HashMap<Arc<str>, TableId>,
    depth: usize,
    open_loops: Vec<Arc<str>>,
    /// Items that fill newly declared tables from outside.
    fills: Vec<Item>,
    last: Option<TableId>,
}

impl File {
    fn name(&mut self, name: Arc<str>, id: TableId) {
        Arc::make_mut(&mut self.names).tables.insert_mut(name, id);
    }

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
    let statements = parse(&Arc::new(source))?;
    let mut resolver = Resolver {
        environment,
        tables: Vec::new(),
        compiled: Compiled::default(),
        looked_up: BTreeMap::new(),
        pending_loads: environment.loads.to_vec(),
        counters: 0,
        uses: 0,
        used_parameters: Vec::new(),
        survey: Survey::of(&statements),
        written: HashSet::new(),
        messages: BTreeMap::new(),
    };
    let mut file = File { builds_on_catalog: !environment.fresh_scope, ..File::default() };
    let mut items = Vec::new();
    for (name, _) in environment.loads {
        if !resolver.survey.declared.contains(name)
            && let Some(id) = resolver.find(name, &mut file)
        {
            items.extend(resolver.load_into_earlier(id)?);
        }
    }
    let import =
        |resolver: &mut Resolver, name: &Arc<str>| environment.fresh_scope.then(|| resolver.look_up(name))?;
    items.extend(resolver.file(statements, &mut file, import)?);
    if let Some((name, _)) = resolver.pending_loads.first() {
        let help = suggestion(name, resolver.known_names(&file), "the tables are");
        return Err(Error::program(format!("there is no table `{name}` to load rows into")).with_help(help));
    }
    let (Resolver { tables, mut compiled, looked_up, messages, .. }, names) = (resolver, &file.names.tables);
    let is_dropped = |&(name, id): &(&Arc<str>, &Option<TableId>)| {
        !environment.fresh_scope && id.is_some() && names.get(name) != id.as_ref()
    };
    compiled.dropped = looked_up.iter().filter(is_dropped).map(|(name, _)| name.clone()).collect();
    compiled.last = names.iter().find(|(_, id)| file.last == Some(**id)).map(|(name, _)| name.clone());
    let named = names.iter().map(|(name, &id)| (id, looked_up.get(name) == Some(&Some(id)))).collect();
    Ok(Program { tables, items, named, messages, compiled })
}

impl Resolver<'_> {
    fn statements(&mut self, statements: Vec<Statement>, file: &mut File) -> Result<Vec<Item>> {
        let mut sequence = Sequence::default();
        let mut statements = statements.into_iter().peekable();
        while let Some(statement) = statements.next() {
            match statement {
                Statement::Then => _ = sequence.end_block(),
                Statement::Parameter(..) => {}
                Statement::Declaration(declaration) => {
                    let fill = self.declare(&declaration, file)?;
                    file.fills.extend(fill);
                }
                Statement::Rule(rule)
                    if let Some(keys) = rule.head.replaced_column()
                        && !self.environment.functions.contains_key("replace") =>
                {
                    let mut rules = vec![rule];
                    while let Some(Statement::Rule(other)) = statements.next_if(
                        |next| matches!(next, Statement::Rule(it) if Arc::ptr_eq(&it.head, &rules[0].head)),
                    ) {
                        rules.push(other);
                    }
                    sequence.end_block().extend(self.replacement(rules, keys, file)?);
                }
                Statement::Rule(rule) => sequence.rules.push(self.rule(rule, file)?),
                Statement::Message(severity, rules) => {
                    sequence.rules.extend(self.message(severity, rules, file)?)
                }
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
                Statement::Use(used) => sequence.end_block().extend(self.used(&used, file)?),
                Statement::Loop(syntax) => {
                    let items = self.for_loop(*syntax, file)?;
                    file.fill_once(sequence.end_block());
                    sequence.items.extend(items);
                }
            }
            file.fill_once(&mut sequence.items);
        }
        Ok(std::mem::take(sequence.end_block()))
    }

    fn rule(&mut self, syntax: ast::Rule, file: &mut File) -> Result<Rule> {
        self.require(&syntax.head.table, file)?;
        self.require_all(syntax.atoms(), file)?;
        let id = file.names.table_of(&syntax.head, &self.tables)?;
        self.before_write(id);
        let table = &mut self.tables[id];
        // A plain rule contributes to an aggregate wherever that is written, so it must be known first.
        let aggregate = Aggregate::of_head(&syntax.head, table, self.environment.functions)?;
        if let Some(aggregate) = aggregate.filter(|_| table.pass.is_none() || table.accumulator().is_some()) {
            // What accumulators imply holds only until a head says more.
            if table.aggregates.get(&None) == Aggregate::implied(table).as_ref() {
                table.aggregates.remove(&None);
            }
            let known = table.aggregates.entry(None).or_insert_with(|| aggregate.clone()).clone();
            table.require_same(&known, &aggregate, &syntax.head.span)?;
        }
        file.last = Some(id);
        Ok(Rule { table: id, syntax, names: file.names.clone() })
    }

    /// The rules of an `error` or a `note`, for a table that only they can name.
    fn message(&mut self, severity: Severity, rules: Vec<ast::Rule>, file: &mut File) -> Result<Vec<Rule>> {
        let (head, last) = (rules[0].head.clone(), file.last);
        let columns = vec![Column::plain("text", Type::String)];
        let id = self.add(Table::new(head.table.text.clone(), columns, head.span.clone()), file);
        self.messages.insert(id, severity);
        let rules = rules.into_iter().map(|rule| self.rule(rule, file)).collect();
        Arc::make_mut(&mut file.names).tables.remove_mut(&head.table.text);
        file.last = last;
        rules
    }

    /// The loop, after the block that finds its rows if it has any.
    fn for_loop(&mut self, syntax: ast::Loop, file: &mut File) -> Result<Vec<Item>> {
        let ast::Loop { counter: name, bounds, rows, body, until } = syntax;
        if file.open_loops.contains(&name.text) && &*name.text != ROW_NUMBER {
            let message = format!("an outer loop already counts `{}`", name.text);
            return Err(refuse(&name.span, message, "use another name"));
        }
        if let Some(rows) = &rows {
            let keys = rows.order.iter().flat_map(|(key, _)| atoms_in(key));
            self.require_all(rows.body.iter().flat_map(Literal::atoms).chain(keys), file)?;
        }
        let (counter, mut names_before) = (self.counters, file.names.clone());
        self.counters += 1;
        Arc::make_mut(&mut file.names).counters.insert(name.text.clone(), counter);
        let counters = file.names.counters.clone();
        let rules =
            rows.map(|it| row_tables(it, &name.text, [&mut names_before, &mut file.names], &mut self.tables));
        let (all_rows, row) =
            rules.map(|[all, one]| (Item::Block(vec![all]), Item::Block(vec![one]))).unzip();
        file.open_loops.push(name.text.clone());
        let body = row.into_iter().chain(self.statements(body, file)?).collect();
        file.open_loops.pop();
        self.require_all(until.iter().flatten().flat_map(Literal::atoms), file)?;
        let (names_after, names) = (file.names.clone(), Arc::make_mut(&mut file.names));
        // The counter of an inner loop has no value if this one never runs.
        (names.counters, names.rows) = (counters, names_before.rows.clone());
        let whole = Loop { counter, name, bounds, names_before, body, until, names_after };
        Ok(all_rows.into_iter().chain([Item::Loop(whole.into())]).collect())
    }
}

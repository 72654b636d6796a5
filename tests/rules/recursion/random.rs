//! Random recursions, against the plainest evaluation: apply all rules to the last tables until nothing changes.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::rules::oracle::cluster;
use crate::rules::support::{engines, spelled, weighted};

const VERTICES: i64 = 12;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Of vertices, with no value.
    Set,
    Pairs,
    Sum,
    Min,
    Max,
}

#[derive(Clone, Copy)]
enum Usage {
    Add,
    Ignore,
    /// The value is at least the edge's weight and this.
    Reaches(i64),
    Below(i64),
    NoRow,
    /// No row has the term so far as its value.
    NoSuchRow,
}

struct Read {
    table: usize,
    at_target: bool,
    usage: Usage,
}

/// Gives the target of each edge its weight, and the values that it reads.
struct Rule {
    head: usize,
    reads: Vec<Read>,
    ascends: bool,
}

/// Each origin has a recursion of its own. With only one, it has no column.
struct Program {
    kinds: Vec<Kind>,
    rules: Vec<Rule>,
    origins: i64,
    edges: BTreeSet<(i64, i64, i64)>,
    grows: bool,
}

/// The values at each vertex.
type Table = BTreeMap<i64, BTreeSet<i64>>;

fn pick<T: Copy>(random: &mut Random, items: &[T]) -> T {
    items[random.random_range(0..items.len())]
}

impl Program {
    fn new(seed: u64, grows: bool) -> Self {
        use {Kind::*, Usage::*};
        let random = &mut Random::seed_from_u64(seed);
        let others: &[Kind] = if grows { &[Set, Sum] } else { &[Set, Pairs, Sum, Min, Max] };
        let mut kinds = vec![Sum];
        kinds.extend((0..random.random_range(0..3)).map(|_| pick(random, others)));
        let rule = |number: usize| {
            let head = number % kinds.len();
            let read = |at: usize| {
                // The first rules put all the tables on one cycle.
                let is_link = at == 0 && number < kinds.len();
                let table =
                    if is_link { (head + 1) % kinds.len() } else { random.random_range(0..kinds.len()) };
                let bound = random.random_range(-2..3);
                let usage = match grows {
                    true => pick(random, &[Ignore, Reaches(bound), Reaches(bound)]),
                    false => pick(
                        random,
                        &[Add, Add, Add, Ignore, Reaches(bound), Below(bound + 3), NoRow, NoSuchRow],
                    ),
                };
                Read { table, at_target: (grows || table < head) && random.random_bool(0.3), usage }
            };
            let count = if (seed as usize + number).is_multiple_of(3) { 2 } else { 1 };
            Rule { head, reads: (0..count).map(read).collect(), ascends: !grows && seed.is_multiple_of(2) }
        };
        let rules = Vec::from_iter((0..kinds.len() + (seed % 5 / 2) as usize).map(rule));
        // Unless the rules keep to ascending edges, the graph does.
        let is_acyclic = !grows && !rules[0].ascends;
        let mut edges = BTreeSet::from([(0, 1, 1)]);
        for _ in 0..3 * VERTICES {
            let [u, v] = [0; 2].map(|_| random.random_range(0..VERTICES));
            edges.extend((!is_acyclic || u * 5 % VERTICES < v * 5 % VERTICES).then_some((
                u,
                v,
                random.random_range(0..4),
            )));
        }
        Self { kinds, rules, origins: pick(random, &[1, 1, 70]), edges, grows }
    }

    fn atom(&self, table: usize, vertex: &str, value: &str) -> String {
        let origin = if self.origins > 1 { "s, " } else { "" };
        let value = if self.kinds[table] == Kind::Set { String::new() } else { format!(", {value}") };
        format!("T{table}({origin}{vertex}{value})")
    }

    fn head(&self, table: usize) -> String {
        let value = match self.kinds[table] {
            Kind::Set | Kind::Pairs => "x",
            Kind::Sum => "$sum(x)",
            Kind::Min => "$min(x)",
            Kind::Max => "$max(x)",
        };
        self.atom(table, "v", value)
    }

    fn text(&self) -> String {
        let mut text = format!(
            "Edge(long a, long b, long w). Origin(long s). Origin(s) :- s = $range(0, {}).\n",
            self.origins
        );
        let origin = if self.origins > 1 { "Origin(s)" } else { "s = 0" };
        for table in 0..self.kinds.len() {
            text += &format!("{}.\n", self.atom(table, "long v", "long x").replace("(s,", "(long s,"));
            let seeds = format!("{origin}, v = $range(0, {VERTICES}), (v + s) mod 4 == {table}, x = v mod 3");
            text += &format!("{} :- {seeds}.\n", self.head(table));
        }
        for Rule { head, reads, ascends } in &self.rules {
            let (mut body, mut term) = (vec!["Edge(u, v, w)".to_owned()], "w".to_owned());
            body.extend(ascends.then(|| "u < v".to_owned()));
            let is_positive = |read: &Read| !matches!(read.usage, Usage::NoRow | Usage::NoSuchRow);
            body.extend((self.origins > 1 && !reads.iter().any(is_positive)).then(|| origin.to_owned()));
            for (at, &Read { table, at_target, usage }) in reads.iter().enumerate() {
                let atom = |value: &str| self.atom(table, if at_target { "v" } else { "u" }, value);
                let value = if self.kinds[table] == Kind::Set { "0".to_owned() } else { format!("y{at}") };
                body.push(match usage {
                    Usage::Add => {
                        term += &format!(" + {value}");
                        atom(&value)
                    }
                    Usage::Ignore => atom("_"),
                    Usage::Reaches(bound) => format!("{}, {value} >= w + {bound}", atom(&value)),
                    Usage::Below(bound) => format!("{}, {value} < {bound}", atom(&value)),
                    Usage::NoRow => format!("!{}", atom("_")),
                    Usage::NoSuchRow => format!("!{}", atom(&term)),
                });
            }
            let term = if self.grows || self.kinds[*head] == Kind::Pairs {
                format!("({term}) mod 5")
            } else {
                term + " - 1"
            };
            text += &format!("{} :- {}, x = {term}.\n", self.head(*head), body.join(", "));
        }
        (0..self.kinds.len()).fold(text, |text, table| format!("{text}?- {}.\n", self.atom(table, "v", "x")))
    }

    /// The terms that a rule gives along one edge.
    fn terms(&self, rule: &Rule, (u, v, weight): (i64, i64, i64), tables: &[Table]) -> Vec<i64> {
        let mut terms = Vec::from_iter((!rule.ascends || u < v).then_some(weight));
        for &Read { table, at_target, usage } in &rule.reads {
            let values = tables[table].get(if at_target { &v } else { &u }).cloned().unwrap_or_default();
            let extended = |term: i64| match usage {
                Usage::Add => Vec::from_iter(values.iter().map(|value| term + value)),
                Usage::Ignore => vec![term; values.len()],
                Usage::Reaches(bound) => vec![term; values.range(weight + bound..).count()],
                Usage::Below(bound) => vec![term; values.range(..bound).count()],
                Usage::NoSuchRow if self.kinds[table] != Kind::Set => {
                    vec![term; usize::from(!values.contains(&term))]
                }
                Usage::NoRow | Usage::NoSuchRow => vec![term; usize::from(values.is_empty())],
            };
            terms = terms.into_iter().flat_map(extended).collect();
        }
        let wraps = self.grows || self.kinds[rule.head] == Kind::Pairs;
        terms.into_iter().map(|term| if wraps { term % 5 } else { term - 1 }).collect()
    }

    fn next(&self, table: usize, origin: i64, tables: &[Table]) -> Table {
        let seeded = (0..VERTICES).filter(|v| (v + origin) % 4 == table as i64);
        let mut given = BTreeMap::from_iter(seeded.map(|v| (v, vec![v % 3])));
        for rule in self.rules.iter().filter(|rule| rule.head == table) {
            for &edge in &self.edges {
                self.terms(rule, edge, tables)
                    .into_iter()
                    .for_each(|term| given.entry(edge.1).or_default().push(term));
            }
        }
        let fold = |terms: Vec<i64>| match self.kinds[table] {
            Kind::Set => [0].into(),
            Kind::Pairs => terms.into_iter().collect(),
            Kind::Sum => [terms.iter().sum()].into(),
            Kind::Min => terms.into_iter().min().into_iter().collect(),
            Kind::Max => terms.into_iter().max().into_iter().collect(),
        };
        given.into_iter().map(|(vertex, terms)| (vertex, fold(terms))).collect()
    }

    fn answers(&self) -> Vec<String> {
        let mut rows = vec![Vec::new(); self.kinds.len()];
        for origin in 0..self.origins {
            let (mut tables, mut last) = (vec![Table::new(); rows.len()], Vec::new());
            while tables != last {
                last = tables;
                tables = (0..rows.len()).map(|table| self.next(table, origin, &last)).collect();
            }
            for ((rows, table), &kind) in rows.iter_mut().zip(tables).zip(&self.kinds) {
                for (vertex, value) in table.iter().flat_map(|(v, values)| values.iter().map(move |x| (v, x)))
                {
                    let row = [origin, *vertex, *value].map(|item| item.to_string());
                    rows.push(
                        row[usize::from(self.origins == 1)..3 - usize::from(kind == Kind::Set)].join(" "),
                    );
                }
            }
        }
        rows.into_iter().map(|rows| rows.join("; ")).collect()
    }
}

/// Runs the programs on every back end, and requires that most came to `method`.
fn compare(grows: bool, method: &str) {
    let programs = std::env::var("GRAPHQ_TEST_PROGRAMS").map_or(150, |count| count.parse().unwrap());
    let (mut engines, mut ran) = (Vec::from_iter(engines().into_iter().chain(cluster())), 0);
    for seed in 0..programs {
        let program = Program::new(seed, grows);
        let (text, expected) = (program.text(), program.answers());
        let graph = weighted(&Vec::from_iter(program.edges.iter().map(|&(u, v, w)| (u, v, w as f64))));
        for (backend, engine) in &mut engines {
            engine.drop_tables();
            engine.bind_graph(graph.clone());
            let report =
                engine.run(&*text).unwrap_or_else(|error| panic!("{backend}, seed {seed}:\n{text}{error}"));
            assert_eq!(
                Vec::from_iter(report.answers.iter().map(spelled)),
                expected,
                "{backend}, seed {seed}:\n{text}"
            );
            ran += u64::from(report.stats.operators.iter().any(|operator| operator.name.contains(method)));
        }
    }
    assert!(2 * ran > programs * engines.len() as u64, "{method} ran {ran} times");
}

#[test]
fn dependency_order_gives_the_only_fixpoint() {
    compare(false, "dependency order");
}

#[test]
fn growing_sums_give_the_least_fixpoint() {
    compare(true, "growing sums");
}

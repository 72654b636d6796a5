//! Random MyriaL programs. Each piece is made together with a closure that evaluates it naively, so
//! the expected rows owe nothing to the parser or the plan.

mod loops;
mod query;
mod term;

use rand::RngExt;
use rand::seq::IndexedRandom;

use self::query::{DEFINITIONS, Query};
use self::term::{Code, Type, compare};
use crate::rules::graphs::{Ids, Random, Sample, Weights};
use crate::rules::naive::{Datum, Row};

/// It reads the rows of each variable.
type Relation = Code<[Vec<Row>], Vec<Row>>;

const EDGES: usize = 1;
const MOST_ROWS: usize = 400;

/// A program that dumps one relation, and that relation's rows in order.
pub fn program(random: &mut Random, sample: &Sample) -> (String, Vec<Row>) {
    let mut generator = Generator::on(sample, random);
    for _ in 0..generator.random.random_range(1..5) {
        (0..20).find(|_| generator.try_statement());
    }
    let mut rows = generator.rows.pop().unwrap();
    rows.sort();
    (format!("{}dump(x{});", generator.text, generator.rows.len()), rows)
}

/// Variable `n` is called `xn`.
struct Generator<'a> {
    random: &'a mut Random,
    text: String,
    schemas: Vec<Vec<Type>>,
    rows: Vec<Vec<Row>>,
}

impl<'a> Generator<'a> {
    fn on(sample: &Sample, random: &'a mut Random) -> Self {
        let id = if sample.ids == Ids::Text { Type::String } else { Type::Int };
        let is_whole = sample.edges.iter().all(|edge| edge[2].real().fract() == 0.0);
        let (weight, name) = if is_whole { (Type::Int, "long") } else { (Type::Float, "double") };
        let width = if sample.weights == Weights::Absent { 2 } else { 3 };
        let edge = |edge: &Row| [edge[0].clone(), edge[1].clone(), edge[2].converted(name)][..width].to_vec();
        let nodes = sample.vertices.iter().map(|id| vec![id.clone()]).collect();
        Self {
            random,
            text: format!("x0 = scan(Node); x1 = scan(Edge);\n{DEFINITIONS}"),
            schemas: vec![vec![id], [id, id, weight][..width].to_vec()],
            rows: vec![nodes, sample.edges.iter().map(edge).collect()],
        }
    }

    /// Takes the statement back if its rows are unknown, and mostly if it has none.
    fn try_statement(&mut self) -> bool {
        let (length, variables) = (self.text.len(), self.rows.len());
        let made = match self.random.random_range(0..10) {
            0 => self.counted_loop(),
            1 | 2 => self.merging_loop(),
            3 => self.convergence(),
            _ => {
                let types = self.types();
                let relation = self.relation(&types, 2);
                self.assign(&relation, &types).map(drop)
            }
        };
        let is_kept =
            made.is_some() && (!self.rows[self.rows.len() - 1].is_empty() || self.random.random_bool(0.1));
        if !is_kept {
            self.text.truncate(length);
            self.schemas.truncate(variables);
            self.rows.truncate(variables);
        }
        is_kept
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(self.random).unwrap()
    }

    fn declare(&mut self, types: &[Type]) -> usize {
        self.schemas.push(types.to_vec());
        self.rows.push(Vec::new());
        self.rows.len() - 1
    }

    fn assign(&mut self, relation: &Relation, types: &[Type]) -> Option<usize> {
        let rows = relation.of(&self.rows).filter(|rows| rows.len() <= MOST_ROWS)?;
        let x = self.declare(types);
        self.rows[x] = rows;
        self.text += &format!("x{x} = {};\n", relation.text);
        Some(x)
    }

    fn variable(x: usize) -> Relation {
        Relation::new(format!("x{x}"), move |variables| Some(variables[x].clone()))
    }

    /// Mostly the newest, so that the result depends on the whole program.
    fn source(&mut self) -> usize {
        let newest = self.rows.len() - 1;
        let any = self.random.random_range(0..=newest);
        self.pick(&[newest, newest, EDGES, any])
    }

    fn types(&mut self) -> Vec<Type> {
        let source = self.source();
        let choices = [&self.schemas[source][..], &[Type::Int, Type::Float]].concat();
        match self.random.random_range(0..5) {
            0 | 4 => self.schemas[source].clone(),
            width => (0..width).map(|_| self.pick(&choices)).collect(),
        }
    }

    fn relation(&mut self, types: &[Type], depth: u32) -> Relation {
        let source = self.source();
        match self.random.random_range(0..10) {
            0 | 1 if self.schemas[source] == types => Self::variable(source),
            2 | 3 if types == [Type::Int] => {
                Relation::new(format!("countall(x{source})"), move |variables| {
                    Some(vec![vec![Datum::Whole(variables[source].len() as i64)]])
                })
            }
            4..7 if depth > 0 => {
                let operator = self.pick(&["unionall", "union", "diff", "intersect"]);
                combine(operator, self.relation(types, depth - 1), self.relation(types, depth - 1))
            }
            _ => self.query(types),
        }
    }

    fn query(&mut self, types: &[Type]) -> Relation {
        let (mut query, sources) = (Query::default(), self.pick(&[1, 1, 2, 2, 2, 3]));
        for index in 0..sources {
            let is_unboxed = index > 0 && index == sources - 1 && self.random.random_bool(0.15);
            self.join(&mut query, is_unboxed);
        }
        for _ in 0..self.pick(&[0, 0, 1, 1, 2]) {
            query.conditions.push(query.columns.condition(1, self.random));
        }
        let keys = if self.random.random() { types.len() } else { self.random.random_range(0..types.len()) };
        for &ty in &types[..keys] {
            let depth = self.pick(&[0, 0, 2]);
            query.outputs.push((None, query.columns.term(ty, depth, self.random)));
        }
        types[keys..].iter().for_each(|&ty| query.add_aggregate(ty, self.random));
        query.is_distinct = self.random.random_bool(0.2);
        let top = (self.random.random_range(0..types.len()), self.random.random(), self.pick(&[1, 2, 5, 20]));
        query.top = self.random.random_bool(0.15).then_some(top);
        query.into_relation(types.to_vec())
    }

    /// Adds a source, and conditions that link it to those before. One that is unboxed has to be read.
    fn join(&mut self, query: &mut Query, is_unboxed: bool) {
        let (source, first) = (self.source(), query.columns.0.len());
        query.add_source(source, &self.schemas[source], is_unboxed);
        for _ in 0..if first == 0 { 0 } else { self.pick(&[1, 1, 2]) } {
            let own = self.random.random_range(first..query.columns.0.len());
            let ty = query.columns.0[own].1;
            let other = query.columns.any(ty, 0..first, self.random);
            let other = other.unwrap_or_else(|| term::constant(ty, self.random));
            let sign = self.pick(&["=", "=", "=", "=", "=", "<", ">=", "!="]);
            query.conditions.push(compare(query.columns.column(own), sign, other));
        }
    }
}

fn combine(operator: &'static str, left: Relation, right: Relation) -> Relation {
    Relation::new(format!("{operator}({}, {})", left.text, right.text), move |variables| {
        let (mut rows, others) = (left.of(variables)?, right.of(variables)?);
        match operator {
            "diff" | "intersect" => rows.retain(|row| others.contains(row) == (operator == "intersect")),
            _ => rows.extend(others),
        }
        rows.sort();
        if operator != "unionall" {
            rows.dedup();
        }
        Some(rows)
    })
}

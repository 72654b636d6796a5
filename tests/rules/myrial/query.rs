//! A query, and its meaning: every combination of its sources' rows, tested one by one.

use std::collections::BTreeMap;

use rand::RngExt;

use super::Relation;
use super::term::{Columns, Condition, Term, Type, exact};
use crate::rules::graphs::Random;
use crate::rules::naive::Datum::{self, Real, Whole};
use crate::rules::naive::Row;

const MOST_COMBINATIONS: usize = 30_000;

/// The first runs as a built-in sum does, and the second row by row.
pub const DEFINITIONS: &str = "uda doubled(x) { [1 as s]; [s + 2 * x]; s; };
uda highest(x) { [3 as m]; [case when x > m then x else m end]; m; };\n";

#[derive(Default)]
pub struct Query {
    /// Variables, by number. An unboxed one comes last.
    sources: Vec<usize>,
    /// The number of columns before those of an unboxed variable.
    listed: usize,
    from: Vec<String>,
    pub columns: Columns,
    pub conditions: Vec<Condition>,
    pub outputs: Vec<(Option<&'static str>, Term)>,
    pub is_distinct: bool,
    /// A column, whether it descends, and the limit.
    pub top: Option<(usize, bool, usize)>,
}

impl Query {
    pub fn add_source(&mut self, variable: usize, types: &[Type], is_unboxed: bool) {
        let alias = if is_unboxed { format!("*x{variable}") } else { format!("t{}", self.sources.len()) };
        self.columns.0.extend((0..).zip(types).map(|(at, &ty)| (format!("{alias}.${at}"), ty)));
        self.sources.push(variable);
        if !is_unboxed {
            self.from.push(format!("x{variable} as {alias}"));
            self.listed = self.columns.0.len();
        }
    }

    pub fn add_aggregate(&mut self, ty: Type, random: &mut Random) {
        let names: &[_] = match ty {
            Type::Int => &["min", "max", "sum", "sum", "count", "count", "doubled", "highest"],
            Type::Float => &["min", "max", "sum", "avg"],
            Type::String => &["min", "max"],
        };
        let name = names[random.random_range(0..names.len())];
        self.outputs.push((Some(name), self.columns.term(ty, 1, random)));
    }

    pub fn into_relation(self, types: Vec<Type>) -> Relation {
        let output = |(aggregate, term): &(Option<&str>, Term)| match aggregate {
            Some(name) => format!("{name}({})", term.text),
            None => term.text.clone(),
        };
        let outputs = Vec::from_iter(self.outputs.iter().map(output)).join(", ");
        let conditions = Vec::from_iter(self.conditions.iter().map(|it| &*it.text)).join(" and ");
        let from = self.from.join(", ") + if conditions.is_empty() { "" } else { " where " } + &conditions;
        let top = self.top.map_or(String::new(), |(column, descends, limit)| {
            format!(" order by ${column} {} limit {limit}", if descends { "desc" } else { "asc" })
        });
        let text = match self.is_distinct {
            true => format!("(select distinct {outputs} from {from}{top})"),
            false => format!("[from {from} emit {outputs}{top}]"),
        };
        Relation::new(text, move |variables| self.rows(variables, &types))
    }

    fn rows(&self, variables: &[Vec<Row>], types: &[Type]) -> Option<Vec<Row>> {
        let matches = self.matches(variables)?;
        let mut rows = if self.outputs.iter().any(|output| output.0.is_some()) {
            self.groups(&matches)?.values().map(|group| self.emit(group, types)).collect::<Option<_>>()?
        } else {
            matches.iter().map(|row| self.emit(&[row], types)).collect::<Option<Vec<_>>>()?
        };
        rows.sort();
        if let Some((at, descends, limit)) = self.top {
            rows.sort_by(|a, b| if descends { b[at].cmp(&a[at]) } else { a[at].cmp(&b[at]) });
            rows.truncate(limit);
        }
        if self.is_distinct {
            rows.dedup();
        }
        Some(rows)
    }

    fn matches(&self, variables: &[Vec<Row>]) -> Option<Vec<Row>> {
        let sources = Vec::from_iter(self.sources.iter().map(|&source| &variables[source]));
        let combinations = sources.iter().map(|rows| rows.len()).product();
        let (mut matches, mut row) = (Vec::new(), Row::new());
        'combinations: for mut number in 0..Some(combinations).filter(|&all| all <= MOST_COMBINATIONS)? {
            row.clear();
            for rows in &sources {
                row.extend_from_slice(&rows[number % rows.len()]);
                number /= rows.len();
            }
            for condition in &self.conditions {
                if !condition.of(&row)? {
                    continue 'combinations;
                }
            }
            matches.push(row.clone());
        }
        Some(matches)
    }

    fn groups<'a>(&self, matches: &'a [Row]) -> Option<BTreeMap<Row, Vec<&'a Row>>> {
        let keys = Vec::from_iter(self.outputs.iter().filter(|output| output.0.is_none()));
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        if keys.is_empty() && self.listed == self.columns.0.len() {
            groups.insert(Row::new(), Vec::new());
        }
        for row in matches {
            let key: Row = keys.iter().map(|(_, key)| key.of(row)).collect::<Option<_>>()?;
            groups.entry([&key, &row[self.listed..]].concat()).or_default().push(row);
        }
        Some(groups)
    }

    fn emit(&self, group: &[&Row], types: &[Type]) -> Option<Row> {
        let value = |((aggregate, term), ty): (&(Option<&str>, Term), &Type)| {
            let mut values = group.iter().map(|row| term.of(row)).collect::<Option<Row>>()?.into_iter();
            let add = |total, value| exact(Datum::apply("+", &[total, exact(value)?]));
            match *aggregate {
                None => values.next(),
                Some("min") => values.min(),
                Some("max") => values.max(),
                Some("count") => Some(Whole(group.len() as i64)),
                Some("highest") => values.chain([Whole(3)]).max(),
                Some("doubled") => values.clone().chain(values).try_fold(Whole(1), add),
                Some("sum") => values.try_fold(if *ty == Type::Int { Whole(0) } else { Real(0.0) }, add),
                _ if group.is_empty() => None,
                _ => Some(Real(values.try_fold(Real(0.0), add)?.real() / group.len() as f64)),
            }
        };
        self.outputs.iter().zip(types).map(value).collect()
    }
}

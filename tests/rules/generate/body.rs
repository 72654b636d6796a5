//! The body of one random rule. Each variable is bound before it is used, as the naive evaluator needs.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Table, Ty};
use crate::rules::graphs::Random;

pub struct Body<'a> {
    pub random: &'a mut Random,
    /// The types of number that the program uses, from the narrowest.
    numbers: &'a [Ty],
    variables: Vec<(String, Ty)>,
    parts: Vec<String>,
    names: usize,
    is_recursive: bool,
}

impl<'a> Body<'a> {
    pub fn new(random: &'a mut Random, numbers: &'a [Ty]) -> Self {
        Self { random, numbers, variables: Vec::new(), parts: Vec::new(), names: 0, is_recursive: false }
    }

    pub fn finish(self) -> String {
        self.parts.join(", ")
    }

    pub fn push(&mut self, part: String) {
        self.parts.push(part);
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(self.random).unwrap()
    }

    /// A new name, which no later part picks by chance.
    pub fn private(&mut self) -> String {
        self.names += 1;
        format!("x{}", self.names)
    }

    fn fresh(&mut self, ty: Ty) -> String {
        let name = self.private();
        self.variables.push((name.clone(), ty));
        name
    }

    /// The newest variable more often than the others, so that atoms form chains.
    fn known(&mut self, suits: impl Fn(Ty) -> bool) -> Option<String> {
        let names: Vec<&String> = self.variables.iter().filter(|it| suits(it.1)).map(|it| &it.0).collect();
        let name = if self.random.random_bool(0.4) { names.last() } else { names.choose(self.random) };
        name.map(|name| name.to_string())
    }

    /// Adds an atom that shares a variable with those before, if it can. `fixed` is a column's own argument.
    pub fn join(&mut self, table: &Table, fixed: Option<(usize, &str)>) {
        let is_shared = |ty: Ty| self.variables.iter().any(|it| it.1.joins(ty));
        let mut links: Vec<usize> =
            (0..table.columns.len()).filter(|&at| is_shared(table.columns[at])).collect();
        if links.iter().any(|&at| table.columns[at] == Ty::Vertex) {
            links.retain(|&at| table.columns[at] == Ty::Vertex);
        }
        let link = links.choose(self.random).copied();
        let mut bound = Vec::new();
        let mut arguments = Vec::new();
        for (at, &ty) in table.columns.iter().enumerate() {
            let odds = if ty == Ty::Vertex && link.is_some() { 0.25 } else { 0.03 };
            let shares = link == Some(at) || self.random.random_bool(odds);
            let argument = match (fixed, self.known(|it| it.joins(ty)).filter(|_| shares)) {
                (Some((column, argument)), _) if column == at => argument.into(),
                _ if table.state.is_some() && at + 1 == table.columns.len() => {
                    let name = self.private();
                    bound.push((format!("{name}.value"), ty));
                    name
                }
                (_, Some(known)) => known,
                _ if let Some(null) = self.null(table, at) => null,
                _ if self.random.random_bool(0.02) => self.constant(ty),
                _ if self.random.random_bool(0.1) => "_".into(),
                _ => {
                    let name = self.private();
                    bound.push((name.clone(), ty));
                    name
                }
            };
            arguments.push(argument);
        }
        self.variables.append(&mut bound);
        self.parts.push(table.atom(&arguments));
    }

    /// Joins a table of the rule's own recursion.
    pub fn join_recursion(&mut self, table: &Table, fixed: Option<(usize, &str)>) {
        self.is_recursive = true;
        self.join(table, fixed);
    }

    /// Now and then, if the column is optional.
    pub fn null(&mut self, table: &Table, column: usize) -> Option<String> {
        (table.is_optional(column) && self.random.random_bool(0.15)).then(|| "null".into())
    }

    pub fn exclude(&mut self, table: &Table) {
        let mut argument = |(at, &ty): (usize, &Ty)| {
            let known = self.known(|it| it.joins(ty)).filter(|_| ty == Ty::Vertex || self.random.random());
            known.or_else(|| self.null(table, at)).unwrap_or("_".into())
        };
        let arguments: Vec<String> = table.columns.iter().enumerate().map(&mut argument).collect();
        if table.state.is_none() && arguments.iter().any(|argument| argument != "_") {
            self.parts.push(format!("!{}", table.atom(&arguments)));
        }
    }

    pub fn filter(&mut self) {
        let Some((name, ty)) = self.variables.choose(self.random).cloned() else { return };
        let other = self.expression(ty, 1);
        let comparison = self.pick(&["<", "<=", ">", ">=", "!=", "<", "!=", ">=", "=="]);
        if name != other {
            self.parts.push(format!("{name} {comparison} {other}"));
        }
    }

    /// Alternatives that test, or that join `tables`, and that may all bind one new variable.
    pub fn either(&mut self, tables: [&Table; 2]) {
        let (outer, mut parts) = (self.variables.clone(), std::mem::take(&mut self.parts));
        let (ty, only_tests) = (self.pick(self.numbers), self.random.random_bool(0.3));
        let shared = (!only_tests && self.random.random()).then(|| self.private());
        let alternatives = tables.map(|table| {
            self.variables = outer.iter().filter(|it| !it.0.ends_with(".value")).cloned().collect();
            match self.random.random_range(0..4) {
                0 | 1 if !only_tests => self.join(table, None),
                2 if !only_tests => self.exclude(table),
                _ => self.filter(),
            }
            if let Some(name) = &shared {
                let value = self.expression(ty, 1);
                self.parts.push(format!("{name} = ({ty}) ({value})"));
            }
            std::mem::take(&mut self.parts).join(", ")
        });
        self.variables = outer;
        if alternatives.iter().all(|alternative| !alternative.is_empty()) {
            parts.push(format!("(({}))", alternatives.join(") or (")));
            self.variables.extend(shared.map(|name| (name, ty)));
        }
        self.parts = parts;
    }

    /// An aggregate of `table`, whose keys are any variables that it shares with the parts before.
    pub fn aggregate(&mut self, table: &Table) {
        let (outer, parts) = (self.variables.clone(), std::mem::take(&mut self.parts));
        self.join(table, None);
        if self.is_recursive {
            // A key that only the recursion binds would put the aggregate on a cycle.
            let words = Vec::from_iter(self.parts[0].split(['(', ',', ' ', ')']));
            self.variables.retain(|(name, _)| words.contains(&name.trim_end_matches(".value")));
        }
        (0..self.pick(&[0, 0, 1, 2])).for_each(|_| self.filter());
        let ty = self.pick(self.numbers);
        let (value, key) = (format!("({ty}) ({})", self.expression(ty, 1)), self.sort_key());
        let inner = std::mem::replace(&mut self.parts, parts).join(", ");
        self.variables = outer;
        let (call, ty) = match self.random.random_range(0..8) {
            0 | 1 => (format!("$count({inner})"), self.numbers[0]),
            2 => (format!("$count({value} : {inner})"), self.numbers[0]),
            3 => (format!("$avg({value} : {inner})"), Ty::Double),
            4 => {
                let (list, at) = (self.private(), self.pick(&[0, 1]));
                self.parts
                    .push(format!("{list} = $list({value} sortby {key} : {inner}), $len({list}) > {at}"));
                (format!("$itemAt({list}, {at})"), ty)
            }
            _ => (format!("{}({value} : {inner})", self.pick(&["$sum", "$sum", "$min", "$max"])), ty),
        };
        self.named(call, ty);
    }

    /// Binds a variable of this very type.
    fn named(&mut self, call: String, ty: Ty) -> String {
        let (result, name) = (self.private(), self.fresh(ty));
        self.parts.push(format!("{result} = {call}, {name} = ({ty}) {result}"));
        name
    }

    fn sort_key(&mut self) -> String {
        self.known(|_| true).unwrap_or("1".into()) + self.pick(&["", " desc"])
    }

    /// The first few rows of `table` in each group, joined to the parts before by a comparison.
    pub fn rank(&mut self, table: &Table) {
        if table.state.is_some() {
            return;
        }
        let (outer, parts) = (std::mem::take(&mut self.variables), std::mem::take(&mut self.parts));
        self.join(table, None);
        let group = self.known(|_| true).filter(|_| self.random.random_bool(0.7));
        let (key, group) = (self.sort_key(), group.map(|group| format!(" per {group}")).unwrap_or_default());
        let inner = std::mem::replace(&mut self.parts, parts).join(", ");
        let own = std::mem::replace(&mut self.variables, outer);
        // The naive evaluator breaks ties by every variable, so each is used outside.
        let links = Vec::from_iter(own.iter().enumerate().map(|(at, (name, ty))| {
            format!("{name} == {}", self.known(|it| at == 0 && it == *ty).unwrap_or(name.clone()))
        }));
        let rank = self.named(format!("$rank({key}{group} : {inner})"), self.numbers[0]);
        let test = self.pick(&["<= 1", "<= 2", "< 4", "== 2", "> 0"]);
        self.parts.extend(links.into_iter().chain([format!("{rank} {test}")]));
        self.variables.extend(own);
    }

    /// What follows `in` in a loop over some rows of `table`, and the variables that it binds.
    pub fn rows(mut self, table: &Table) -> (String, Vec<(String, Ty)>) {
        self.names = 100;
        self.join(table, None);
        self.filter();
        let order = if self.random.random() { format!(" sortby {}", self.sort_key()) } else { String::new() };
        (self.parts.join(", ") + &order, self.variables)
    }

    /// Takes these variables to be bound.
    pub fn assume(&mut self, variables: &[(String, Ty)]) {
        self.variables.extend_from_slice(variables);
    }

    /// Several matches, or a division that only a test keeps from failing.
    pub fn compute(&mut self) {
        let ty = self.numbers[0];
        let (value, divisor) = (self.expression(ty, 1), self.known(|it| it == ty));
        let result = self.fresh(ty);
        self.parts.push(match divisor {
            Some(divisor) => format!("{divisor} != 0, {result} = {value} / {divisor}"),
            None => format!("{result} = $range({}, 2)", if ty == Ty::Long { "-1L" } else { "-1" }),
        });
    }

    /// A variable of this very type, which may be a new one.
    pub fn variable(&mut self, ty: Ty, computes: bool) -> String {
        if let Some(name) = self.known(|it| it == ty).filter(|_| !computes) {
            return name;
        }
        let value = self.expression(ty, if computes { 2 } else { 0 });
        let name = self.fresh(ty);
        self.parts.push(match ty {
            Ty::Vertex if value == "$source" && self.random.random() => format!("Node({name})"),
            _ if !ty.is_number() => format!("{name} = {value}"),
            _ => format!("{name} = ({ty}) ({value})"),
        });
        name
    }

    /// Another variable than those `taken`, where there is one.
    pub fn key(&mut self, ty: Ty, taken: &[String]) -> String {
        let is_free = |name: &String| !taken.contains(name);
        let choices = (0..4).filter_map(|_| self.known(|it| it == ty)).find(is_free);
        choices.unwrap_or_else(|| self.variable(ty, false))
    }

    fn constant(&mut self, ty: Ty) -> String {
        let whole = self.pick(&[0, 1, 1, 2, 3, 5]);
        match ty {
            Ty::Vertex => "$source".into(),
            Ty::Date | Ty::Timestamp | Ty::Decimal => self.counted_constant(ty),
            Ty::Text => format!("\"{}\"", self.pick(&["", "a", "b", "é", "a1"])),
            Ty::Int => whole.to_string(),
            Ty::Long => format!("{whole}L"),
            Ty::Float => format!("{whole}.5f"),
            Ty::Double => format!("{whole}.{}", self.pick(&["0", "0", "25"])),
        }
    }

    /// The naive evaluator does not widen the branches, so they are cast.
    fn conditional(&mut self, ty: Ty, a: &str, b: &str) -> String {
        let [x, y] = [(); 2].map(|()| self.expression(Ty::Long, 0));
        match ty {
            _ if !ty.is_number() => format!("(if {x} < {y} then {a} else {b})"),
            _ if self.random.random() => format!("(if {x} <= {y} then ({ty}) {a} else ({ty}) {b})"),
            _ => format!("(if {x} == 0 then ({ty}) {a} else ({ty}) ({y} / {x}))"),
        }
    }

    /// A value that widens to `ty`.
    pub fn expression(&mut self, ty: Ty, depth: usize) -> String {
        if ty == Ty::Vertex || depth == 0 || self.random.random_bool(0.35) {
            let known = self.known(|it| it == ty || it.is_number() && ty.is_number() && it < ty);
            return known.filter(|_| self.random.random_bool(0.85)).unwrap_or_else(|| self.constant(ty));
        }
        let [a, b] = [(); 2].map(|()| self.expression(ty, depth - 1));
        if self.random.random_bool(0.1) {
            return self.conditional(ty, &a, &b);
        }
        if ty == Ty::Text {
            let number = self.expression(Ty::Long, 0);
            return match self.random.random_range(0..7) {
                0 => format!("$Str.toUpperCase({a})"),
                1 => format!("$Str.substring({a}, {number})"),
                2 => format!("$Str.replace({a}, \"a\", {b})"),
                3 => format!("({a} + $Str.indexOf({b}, \"1\"))"),
                _ => format!("({a} + {})", if self.random.random() { b } else { number }),
            };
        }
        if !ty.is_number() {
            return self.counted_operation(ty, &a, &b);
        }
        let counted = self.variables.iter().rfind(|it| Ty::COUNTED.contains(&it.1)).cloned();
        if let Some((name, ty)) = counted.filter(|_| self.random.random_bool(0.3)) {
            return self.counted_part(&name, ty);
        }
        let any = self.pick(self.numbers);
        match self.random.random_range(0..16) {
            0..3 => format!("({a} + {b})"),
            3 => format!("({a} - {b})"),
            4 | 5 => format!("({a} * {b})"),
            6 => format!("({a} / {})", self.pick(&["2", "4", "-2"])),
            7 if ty <= Ty::Long => format!("({a} mod 3)"),
            7 | 8 => format!("{}({a}, {b})", self.pick(&["$min", "$max"])),
            9 => format!("$Math.abs({a} - 3)"),
            10 => format!("(-{a})"),
            11 | 12 if ty <= Ty::Long => match self.random.random_range(0..6) {
                0 | 1 => format!("({a} {} {b})", self.pick(&["&", "|", "^"])),
                2 => format!("(~{a})"),
                3 => format!("(({ty}) {a} {})", self.pick(&["<< 2", ">> 1", ">> 70"])),
                4 => format!("((int) ((long) {a} >>> 61))"),
                _ => format!("$bitCount((long) {a})"),
            },
            14 => {
                // Both items of each result have the same size, as the naive evaluator measures only one.
                let array = format!("${}array({a}, {a})", &ty.to_string()[..1]);
                let operands = self.pick(&[[&array, &b], [&b, &array], [&array, &array]]);
                let operator = self.pick(&[" + ", " - ", " * "]);
                format!("$itemAt({}{operator}{}, {})", operands[0], operands[1], self.pick(&[0, 1]))
            }
            13 => {
                let key = self
                    .known(|it| matches!(it, Ty::Int | Ty::Long | Ty::Text | Ty::Vertex))
                    .unwrap_or("1".into());
                match self.random.random() {
                    true => format!("((int) ($hash({key}, 3) mod 5))"),
                    false => format!("(if $random(7, {key}) < 0.5 then 1 else 2)"),
                }
            }
            _ => format!("(({ty}) {})", self.expression(any, depth - 1)),
        }
    }
}

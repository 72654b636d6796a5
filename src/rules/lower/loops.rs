//! Lowers `for` loops.

use std::collections::BTreeSet;

use super::Lowering;
use super::state::TableState;
use crate::error::Result;
use crate::plan::{Expr, Function, Op, Origin, Plan, Scope, Select, Step};
use crate::rules::check::{self, Base, PassKey};
use crate::rules::program::{Item, Loop, TableId};
use crate::rules::syntax::ast::branches;
use crate::storage::{Type, Value};

/// A loop's variables are its condition, its counter, and then the tables that it writes.
const COUNTER: usize = 1;
const FIRST_TABLE: usize = 2;

impl Lowering<'_> {
    pub(super) fn for_loop(&mut self, syntax: &Loop) -> Result<()> {
        let name = format!("${}", syntax.name.text);
        let whole = Origin::new(format!("for {name}"), Some(syntax.name.span.clone()));
        let counting = whole.clone().with_columns([&name]);
        let mut bound = |number, origin| {
            let row = check::constant_int(number, "a loop's bound", &mut self.context(&syntax.names_before))?;
            self.plan(&row, origin, None)
        };
        let start = bound(&syntax.bounds[0], counting.clone())?;
        let end = bound(&syntax.bounds[1], whole.clone().with_columns(["end"]))?;
        let mut written = written_tables(&syntax.body);
        written.retain(|&id| !self.tables[id].purpose.is_temporary());
        let newest =
            written.iter().map(|&id| self.newest_before_a_pass(id, syntax)).collect::<Result<Vec<_>>>()?;
        let mut inputs = vec![goes_on(&start, &end, None), start];
        for &id in &written {
            inputs.push(self.stored(id)?);
        }
        let schemas: Vec<_> = inputs.iter().map(|first| first.schema.clone()).collect();
        // Gives the counter and the written tables the plans that `op` reads from `inputs`.
        let adopt = |lowering: &mut Self, op: &dyn Fn(usize) -> Op, inputs: &[Plan]| {
            let node = |index: usize| Plan::new(op(index), inputs.to_vec(), schemas[index].clone());
            lowering.counters.insert(syntax.counter, node(COUNTER).with_origin(Some(counting.clone())));
            for ((&id, newest), index) in written.iter().zip(&newest).zip(FIRST_TABLE..) {
                lowering
                    .replace(id, TableState::new(lowering.tables[id].named(&node(index)), newest.clone()));
            }
        };

        let scope = Scope::fresh();
        adopt(self, &|index| Op::Variable { scope, index }, &[]);
        self.items(&syntax.body)?;
        let until = syntax.until.as_ref().map(|literals| {
            let check = |branch: &Vec<_>| check::matches(branch, &mut self.context(&syntax.names_after));
            let matches = branches(literals).iter().map(check).collect::<Result<Vec<_>>>()?;
            self.union(&matches, &Origin { table: "until".into(), ..whole.clone() }, None)
        });
        let until = until.transpose()?;
        let counter = &self.counters[&syntax.counter];
        let operands = vec![counter.column(0), Expr::Constant(Value::Int(1))];
        let next = counter.map(vec![Expr::call(Function::Add, operands, Type::Int, None)]);
        let next = next.with_origin(Some(counting.clone()));
        inputs.extend([goes_on(&next, &end, until), next]);
        for &id in &written {
            inputs.push(self.stored(id)?);
        }
        self.states.values_mut().for_each(|rows| rows.leave_loop(syntax.counter));
        adopt(
            self,
            &Op::Output,
            &[Plan::new(Op::Loop { scope }, inputs, Vec::new()).with_origin(Some(whole))],
        );
        Ok(())
    }

    /// An upper bound on a table's pass numbers at the start of every iteration, and after the last. It
    /// proves that the pass being written is new, so that no earlier rows need merging in.
    fn newest_before_a_pass(&mut self, id: TableId, syntax: &Loop) -> Result<Option<PassKey>> {
        let Some(position) = self.tables[id].pass else { return Ok(None) };
        let rules =
            Item::flatten(&syntax.body).into_iter().flat_map(Item::rules).filter(|rule| rule.table == id);
        let keys: Vec<PassKey> =
            rules.map(|rule| PassKey::of(&rule.syntax.head.arguments[position], &rule.names)).collect();
        let base = Base::Counter(syntax.counter);
        let Some(ahead) = keys.iter().map(|key| key.offset).max() else { return Ok(None) };
        let start = PassKey::of(&syntax.bounds[0], &syntax.names_before);
        let holds = keys.iter().all(|key| key.base == base)
            && self.state(id)?.precedes(&PassKey { offset: start.offset + ahead, ..start });
        Ok(holds.then_some(PassKey { base, offset: ahead - 1 }))
    }
}

fn written_tables(items: &[Item]) -> BTreeSet<TableId> {
    let items = Item::flatten(items);
    let changed = items.iter().filter_map(|item| match item {
        Item::Clear { table, .. } | Item::Replace { table, .. } => Some(*table),
        _ => None,
    });
    items.iter().flat_map(|item| item.rules()).map(|rule| rule.table).chain(changed).collect()
}

/// A row if the counter is below the end, and `until` has no match.
fn goes_on(counter: &Plan, end: &Plan, until: Option<Plan>) -> Plan {
    let [value, limit] = [0, 1].map(|variable| Expr::Variable(variable, Type::Int));
    let below = Step::Filter(Expr::condition(Function::Less, [value.clone(), limit]));
    let select = Select {
        variables: vec![Type::Int; 2],
        atoms: vec![vec![0], vec![1]],
        steps: [below].into_iter().chain(until.as_ref().map(|_| Step::Absent(vec![None]))).collect(),
        output: vec![value],
        names: [counter, end].map(|row| row.origin.as_ref()?.columns.get(0).cloned()).into_iter().collect(),
    };
    Plan::select(select, [counter.clone(), end.clone()].into_iter().chain(until).collect())
        .with_origin(counter.origin.clone())
}

//! Finds the types that no declaration gives: those inside accumulators, those of helper tables, and the
//! scales and zones of bare columns.

use std::collections::BTreeMap;

use super::Context;
use super::body::Body;
use super::head::head_values;
use crate::rules::Environment;
use crate::rules::aggregate::{accumulator_for, called, kind_for};
use crate::rules::kind::Kind;
use crate::rules::parameter::Parameters;
use crate::rules::program::{Item, Rule, TableId};
use crate::rules::settle;
use crate::rules::syntax::ast::{self, Form};
use crate::rules::table::Table;
use crate::storage::Type;

/// Gives each such column that holds nothing yet the type that its rules call for.
///
/// A rule may read one of them to fill another, so this repeats until nothing changes. It
/// passes over faulty rules, which are reported when they are checked with the final types.
pub(in crate::rules) fn infer_types(items: &[Item], tables: &mut [Table], environment: Environment) {
    let is_open = |table: &Table| {
        table.purpose.is_inferred()
            || table.is_unsettled()
            || !table.is_stored() && table.accumulator().is_some()
    };
    let items = Item::flatten(items);
    let rules = items.iter().flat_map(|item| item.rules());
    let rules = rules.filter(|rule| is_open(&tables[rule.table]));
    let rules = Vec::from_iter(
        rules.flat_map(|rule| ast::branches(&rule.syntax.body).into_iter().map(move |it| (rule, it))),
    );
    let open = Vec::from_iter((0..tables.len()).filter(|&id| is_open(&tables[id])));
    for _ in 0..rules.len() + open.len() {
        let mut inferred = BTreeMap::<(TableId, usize), Kind>::new();
        let before = Vec::from_iter(open.iter().map(|&id| tables[id].columns.clone()));
        let mut faulty = Vec::new();
        for (rule, literals) in &rules {
            let mut context =
                Context { environment, tables, names: &rule.names, parameters: &mut Parameters::default() };
            let Ok((_, _, values)) = head_values(&mut Body::new(&mut context), &rule.syntax, literals) else {
                faulty.push(*rule);
                continue;
            };
            let table = &mut tables[rule.table];
            let (pass, is_unsettled) = (table.pass, table.is_unsettled());
            for (position, values) in (0..).filter(|&at| Some(at) != pass).zip(values) {
                let (argument, column) =
                    (&rule.syntax.head.arguments[position], &mut table.columns[position]);
                if let (Some(found), true) = (values[0].kind.simple(), is_unsettled) {
                    column.settle(found);
                }
                let kind = match &column.kind {
                    _ if argument.parts().iter().any(|part| matches!(part.form, Form::Blank(..))) => None,
                    _ if table.purpose.is_inferred() => kind_for(called(argument), &values),
                    declared => accumulator_for(declared, &values).filter(|_| declared.simple().is_none()),
                };
                let Some(kind) = kind else { continue };
                let known = inferred.entry((rule.table, position)).or_insert(kind.clone());
                *known = known.holding(&kind).unwrap_or(known.clone());
                // A helper comes before its readers, so a chain of them takes just one round.
                if table.purpose.is_inferred() {
                    column.kind = known.clone();
                }
            }
        }
        for ((id, position), kind) in inferred {
            tables[id].columns[position].kind = kind;
        }
        items.iter().for_each(|item| settle::follow(item, tables));
        let is_stable =
            |tables: &[Table]| open.iter().zip(&before).all(|(&id, columns)| tables[id].columns == *columns);
        if is_stable(tables) {
            faulty.into_iter().for_each(|rule| guess_zones(rule, tables));
        }
        if is_stable(tables) {
            break;
        }
    }
    open.into_iter().for_each(|id| tables[id].settle_savepoints());
}

/// A recursion that starts from a literal time has no zone, until it takes that of the times that it joins.
fn guess_zones(rule: &Rule, tables: &mut [Table]) {
    let read = Vec::from_iter(rule.syntax.atoms().filter_map(|it| rule.names.table_of(it, tables).ok()));
    let mut types = read.iter().flat_map(|&id| &tables[id].columns).filter_map(|column| column.kind.simple());
    let zoned = types.find(|ty| matches!(ty.required(), Type::Timestamp(Some(_)))).cloned();
    if let Some(zoned) = zoned.filter(|_| read.contains(&rule.table)) {
        let table = &mut tables[rule.table];
        table.settle(&vec![zoned; table.columns.len()]);
    }
}

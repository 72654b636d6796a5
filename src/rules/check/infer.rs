//! Finds the types that no declaration gives: those inside accumulators, and those of helper tables.

use std::collections::BTreeMap;

use super::Context;
use super::body::Body;
use super::head::head_values;
use crate::rules::Environment;
use crate::rules::aggregate::{accumulator_for, called, kind_for};
use crate::rules::kind::Kind;
use crate::rules::parameter::Parameters;
use crate::rules::program::{Item, TableId};
use crate::rules::syntax::ast::{self, Form};
use crate::rules::table::Table;

/// Gives each such column that holds nothing yet the type that its rules call for.
///
/// A rule may read one of them to fill another, so this repeats until nothing changes. It
/// passes over faulty rules, which are reported when they are checked with the final types.
pub(in crate::rules) fn infer_types(items: &[Item], tables: &mut [Table], environment: Environment) {
    let is_open =
        |table: &Table| table.purpose.is_inferred() || !table.is_stored() && table.accumulator().is_some();
    let rules = Item::flatten(items).into_iter().flat_map(Item::rules);
    let rules = rules.filter(|rule| is_open(&tables[rule.table]));
    let rules = Vec::from_iter(
        rules.flat_map(|rule| ast::branches(&rule.syntax.body).into_iter().map(move |it| (rule, it))),
    );
    for _ in &rules {
        let mut inferred = BTreeMap::<(TableId, usize), Kind>::new();
        let before = Vec::from_iter(rules.iter().map(|(rule, _)| tables[rule.table].columns.clone()));
        for (rule, literals) in &rules {
            let mut context =
                Context { environment, tables, names: &rule.names, parameters: &mut Parameters::default() };
            let Ok((_, _, values)) = head_values(&mut Body::new(&mut context), &rule.syntax, literals) else {
                continue;
            };
            let table = &mut tables[rule.table];
            let pass = table.pass;
            for (position, values) in (0..).filter(|&at| Some(at) != pass).zip(values) {
                let (argument, column) =
                    (&rule.syntax.head.arguments[position], &mut table.columns[position]);
                let kind = match &column.kind {
                    _ if argument.parts().iter().any(|part| matches!(part.form, Form::Blank(..))) => None,
                    _ if table.purpose.is_inferred() => kind_for(called(argument), &values),
                    declared => accumulator_for(declared, &values).filter(|_| declared.simple().is_none()),
                };
                let Some(kind) = kind else { continue };
                let known = inferred.entry((rule.table, position)).or_insert(kind.clone());
                *known = known.widest(&kind).unwrap_or(known.clone());
                // A helper comes before its readers, so a chain of them takes just one round.
                if table.purpose.is_inferred() {
                    column.kind = known.clone();
                }
            }
        }
        for ((id, position), kind) in inferred {
            tables[id].columns[position].kind = kind;
        }
        if rules.iter().zip(before).all(|((rule, _), columns)| tables[rule.table].columns == columns) {
            break;
        }
    }
}

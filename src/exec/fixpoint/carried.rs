//! Finding a column that a recursion carries along unchanged, such as the source of all-pairs paths.
//!
//! Rows that differ there never meet, so each value has a fixpoint of its own.

use super::{Member, Rule};

/// Each way to choose such a column for every member.
pub(super) fn candidates(members: &[Member], rules: &[Rule]) -> impl Iterator<Item = Vec<usize>> {
    let keys = members.first().map_or(0, |member| member.reduction.keys);
    (0..keys).filter_map(|column| follow(column, members, rules))
}

/// Follows a column of the first member back through the rules.
fn follow(first: usize, members: &[Member], rules: &[Rule]) -> Option<Vec<usize>> {
    let mut columns = vec![None; members.len()];
    columns[0] = Some(first);
    let mut pending = vec![0];
    while let Some(head) = pending.pop() {
        for rule in rules.iter().filter(|rule| rule.head == head) {
            let carried = rule.select.output[columns[head]?].as_variable()?;
            // A rule that reads no member would add its rows to every part.
            let _ = rule.recursive_atoms().next()?;
            for (member, variables) in rule.reads() {
                let keys = &variables[..members[member].reduction.keys];
                match columns[member] {
                    Some(column) if keys[column] == Some(carried) => {}
                    Some(_) => return None,
                    None => {
                        columns[member] = Some(keys.iter().position(|&key| key == Some(carried))?);
                        pending.push(member);
                    }
                }
            }
        }
    }
    columns.into_iter().collect()
}

//! What to call each node, column and variable. The program's own names flow up from its tables.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use crate::plan::{Names, Op, Plan, Select};

type Name = Option<Arc<str>>;

pub(super) struct Naming<'a> {
    /// Of the nodes that are shown, from 1.
    pub numbers: HashMap<&'a Plan, usize>,
    columns: HashMap<&'a Plan, Vec<Name>>,
}

impl<'a> Naming<'a> {
    /// `nodes` has each after its inputs.
    pub fn new(nodes: &'a [Plan], listed: impl Iterator<Item = &'a Plan>) -> Self {
        let mut naming = Self { numbers: listed.zip(1..).collect(), columns: HashMap::new() };
        for node in nodes {
            let mut columns = naming.infer(node);
            columns.resize(node.schema.len(), None);
            naming.columns.insert(node, columns);
        }
        naming
    }

    /// Such as `Rank#4`.
    pub fn node(&self, node: &Plan) -> String {
        let table = node.origin.as_ref().map(|origin| &*origin.table).filter(|table| is_declared(table));
        let table = table.unwrap_or_default();
        self.numbers.get(node).map_or_else(|| table.to_owned(), |number| format!("{table}#{number}"))
    }

    pub fn columns(&self, node: &Plan) -> Vec<String> {
        distinct(&self.columns[node], 'c')
    }

    pub fn variables(&self, node: &Plan, select: &Select) -> Vec<String> {
        distinct(&self.named_variables(node, select), 'v')
    }

    fn infer(&self, node: &Plan) -> Vec<Name> {
        let given = node.origin.as_ref().map(|origin| &origin.columns);
        // A rewrite that drops columns leaves the origin as it was. Of edges, only the last is dropped.
        if let Some(names) = given
            .filter(|names| names.len() == node.schema.len() || (node.op == Op::Edges && names.len() > 0))
        {
            return listed(names, node.schema.len());
        }
        let of_input = |index: usize| node.inputs.get(index).map(|input| self.columns[input].clone());
        let inferred = match &node.op {
            Op::Nodes | Op::Edges => {
                Some(node.op.view_columns().iter().map(|&name| Some(name.into())).collect())
            }
            Op::Select(select) => {
                let variables = self.named_variables(node, select);
                Some(select.output.iter().map(|value| variables[value.as_variable()?].clone()).collect())
            }
            Op::Union => {
                let named =
                    |column: usize| node.inputs.iter().find_map(|input| self.columns[input][column].clone());
                Some((0..node.schema.len()).map(named).collect())
            }
            Op::ReadPass => of_input(0).map(|mut table| table.split_off(1)),
            Op::Output(index) => Some(self.columns[&node.inputs[0].inputs[*index]].clone()),
            Op::Accumulate(machine) => of_input(0).map(|input| input[..machine.keys].to_vec()),
            Op::Cycles => Some(vec![Some("vertex".into()), Some("component".into())]),
            _ => of_input(0),
        };
        inferred.unwrap_or_default()
    }

    /// One that the program does not name goes by its column.
    fn named_variables(&self, node: &Plan, select: &Select) -> Vec<Name> {
        let mut names = listed(&select.names, select.variables.len());
        for (atom, input) in select.atoms.iter().zip(&node.inputs) {
            for (&variable, column) in atom.iter().zip(&self.columns[input]) {
                names[variable] = names[variable].take().or_else(|| column.clone());
            }
        }
        names
    }
}

/// A front end's own tables, such as a loop's counter, have a phrase for a name.
pub(super) fn is_declared(table: &str) -> bool {
    !table.contains(' ')
}

fn listed(names: &Names, count: usize) -> Vec<Name> {
    (0..count).map(|position| names.get(position).cloned()).collect()
}

/// A position with no name goes by its number, and one whose name is taken gets that as a suffix.
fn distinct(names: &[Name], prefix: char) -> Vec<String> {
    let mut taken = HashSet::new();
    let spell = |(position, name): (usize, &Name)| match name {
        Some(name) if taken.insert(name.clone()) => name.to_string(),
        Some(name) => format!("{name}_{position}"),
        None => format!("{prefix}{position}"),
    };
    names.iter().enumerate().map(spell).collect()
}

//! A region as a plan for one worker: the same nodes, over scans of the rows that the worker's keys need.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::plan::{Expr, Member, Op, PhysicalPlan, Plan, Region, Select, Step};

pub(super) struct LocalPlan {
    /// Each after those that it needs the rows of.
    pub inputs: Vec<Input>,
    /// For each member of the region.
    pub members: Vec<Plan>,
    /// The node of the query that each copied node stands for.
    pub originals: HashMap<Plan, Plan>,
}

/// A table from outside the region. It may be read in several ways, and is then several inputs.
pub(super) struct Input {
    pub table: Plan,
    pub need: Need,
    pub scan: Plan,
}

/// The rows of a table that a worker needs.
#[derive(Clone, PartialEq)]
pub(super) enum Need {
    /// Those that it has, as they have no key and any worker may fold them.
    Own,
    /// Those that have one of its keys in this column.
    ByKey(usize),
    /// Those whose column has one of the values that a plan gives, from earlier inputs.
    Matching(usize, Plan),
    Whole,
}

struct Builder<'a> {
    region: &'a Region,
    physical: &'a PhysicalPlan,
    inputs: Vec<Input>,
    copies: HashMap<Plan, Plan>,
}

impl LocalPlan {
    pub fn of(region: &Region, physical: &PhysicalPlan) -> Self {
        let mut builder = Builder { region, physical, inputs: Vec::new(), copies: HashMap::new() };
        let members = region.members.iter().map(|member| builder.member(member)).collect();
        let originals = builder.copies.into_iter().map(|(original, copy)| (copy, original)).collect();
        Self { inputs: builder.inputs, members, originals }
    }
}

impl Builder<'_> {
    fn member(&mut self, Member { plan, key, .. }: &Member) -> Plan {
        let inputs = match (&plan.op, *key) {
            (Op::Kernel(kernel, _), _) => {
                let origins = kernel.origins();
                let operand = |(role, table)| match origins.iter().find(|(own, _)| *own == role) {
                    Some(&(_, column)) => self.read(table, Need::ByKey(column)),
                    None => self.whole(table),
                };
                // Its fallback reads other tables, so a kernel that declines takes the region with it.
                // A bare empty table would tell the planner that the kernel gives a single row.
                let empty = Plan::union(plan.schema.clone(), Vec::new());
                let no_fallback = Plan::new(Op::Union, vec![empty], plan.schema.clone());
                [no_fallback].into_iter().chain(plan.operands().map(operand)).collect()
            }
            (Op::Select(select), _) => {
                let key_of = |(terms, input): (Vec<Option<usize>>, &Plan)| {
                    terms[self.region.members[self.region.place_of(input)?].key?]
                };
                let key = select.input_variables().zip(&plan.inputs).find_map(key_of);
                self.joined(select, &plan.inputs, key)
            }
            (_, Some(key)) if *plan == self.region.members[0].plan => {
                let bodies = plan.inputs[0].branches().iter().map(|body| self.body(body, plan, key));
                vec![Plan::union(plan.inputs[0].schema.clone(), bodies.collect())]
            }
            _ => {
                plan.inputs.iter().map(|input| self.read(input, key.map_or(Need::Own, Need::ByKey))).collect()
            }
        };
        self.copy(plan, inputs)
    }

    /// A branch of the input of the producer, which has the key in `column`.
    fn body(&mut self, body: &Plan, producer: &Plan, column: usize) -> Plan {
        let own = body.as_select().filter(|_| self.physical.is_own_body(body, producer));
        let Some((select, key)) = own.and_then(|select| Some((select, select.key_at(column)?))) else {
            return self.read(body, Need::ByKey(column));
        };
        self.copies.get(body).cloned().unwrap_or_else(|| {
            let inputs = self.joined(select, &body.inputs, Some(key));
            self.copy(body, inputs)
        })
    }

    /// The inputs of a join whose matches here all have one of this worker's keys in the variable `key`.
    fn joined(&mut self, select: &Select, tables: &[Plan], key: Option<usize>) -> Vec<Plan> {
        let terms = Vec::from_iter(select.input_variables());
        let start = |(table, terms): (&Plan, &Vec<Option<usize>>)| {
            let column = key.and_then(|key| terms.iter().position(|&term| term == Some(key)));
            match self.region.place_of(table) {
                Some(_) => Some(self.copies[table].clone()),
                None => column.map(|column| self.read(table, Need::ByKey(column))),
            }
        };
        let mut inputs = Vec::from_iter(tables.iter().zip(&terms).map(start));
        // A table is more often partitioned by its first column than by any other.
        let mut columns = Vec::from_iter(
            terms
                .iter()
                .enumerate()
                .flat_map(|(input, terms)| (0..terms.len()).map(move |column| (column, input))),
        );
        columns.sort_unstable();
        while let Some((column, input, values)) = columns.iter().find_map(|&(column, input)| {
            let variable = terms[input][column].filter(|_| inputs[input].is_none())?;
            Some((column, input, values_of_variable(select, &inputs, variable, key)?))
        }) {
            inputs[input] = Some(self.read(&tables[input], Need::Matching(column, values)));
        }
        inputs
            .into_iter()
            .zip(tables)
            .map(|(input, table)| input.unwrap_or_else(|| self.whole(table)))
            .collect()
    }

    /// A matrix and its transpose come from one copy of the edges.
    fn whole(&mut self, table: &Plan) -> Plan {
        match (self.copies.get(table), table.as_edge_view()) {
            (Some(copy), Some(_)) => copy.clone(),
            (None, Some((edges, _))) => {
                let edges = self.read(edges, Need::Whole);
                self.copy(table, vec![edges])
            }
            (_, None) => self.read(table, Need::Whole),
        }
    }

    fn read(&mut self, table: &Plan, need: Need) -> Plan {
        if self.region.place_of(table).is_some() {
            return self.copies[table].clone();
        } else if let Some(known) = self.inputs.iter().find(|it| it.table == *table && it.need == need) {
            return known.scan.clone();
        }
        let scan = Op::Scan { name: scan_name(self.inputs.len()), key: None };
        let scan = Plan::new(scan, Vec::new(), table.schema.clone());
        self.inputs.push(Input { table: table.clone(), need, scan: scan.clone() });
        scan
    }

    fn copy(&mut self, plan: &Plan, inputs: Vec<Plan>) -> Plan {
        let copy = plan.with_inputs(inputs);
        self.copies.insert(plan.clone(), copy.clone());
        copy
    }
}

/// A plan over scans that gives at least the values that `variable` takes, if one of the known `inputs` tells.
fn values_of_variable(
    select: &Select,
    inputs: &[Option<Plan>],
    variable: usize,
    key: Option<usize>,
) -> Option<Plan> {
    let known = || select.atoms.iter().zip(inputs).filter_map(|(atom, input)| Some((atom, input.as_ref()?)));
    let is_scan = |input: &Plan| matches!(input.op, Op::Scan { .. });
    let Some((giver, table)) = known().find(|(atom, input)| is_scan(input) && atom.contains(&variable))
    else {
        return known()
            .find_map(|(atom, input)| values_of_column(input, atom.iter().position(|&it| it == variable)?));
    };
    // The other tables and the conditions on the key may leave few of its rows.
    let has_key = |atom: &[usize]| key.is_some_and(|key| atom.contains(&key));
    let narrows = |(atom, input): &(&Vec<usize>, &Plan)| {
        !std::ptr::eq(*atom, giver) && is_scan(input) && has_key(giver) && has_key(atom)
    };
    let (atoms, tables): (Vec<_>, Vec<_>) = [(giver, table)]
        .into_iter()
        .chain(known().filter(narrows))
        .map(|(atom, input)| (atom.clone(), input.clone()))
        .unzip();
    let is_known = |variable: &usize| atoms.iter().any(|atom| atom.contains(variable));
    let applies = |step: &&Step| {
        matches!(step, Step::Filter(it) if !it.can_fail()) && step.reads().iter().all(is_known)
    };
    let steps = select.steps.iter().filter(applies).cloned().collect();
    Some(Plan::select(
        Select { atoms, steps, output: vec![select.variable(variable)], ..select.clone() },
        tables,
    ))
}

/// The same for a column of a copied node, if its values come unchanged from scans.
fn values_of_column(plan: &Plan, column: usize) -> Option<Plan> {
    match &plan.op {
        Op::Scan { .. } => Some(plan.project([column])),
        Op::Select(select) => {
            let inputs = Vec::from_iter(plan.inputs.iter().cloned().map(Some));
            values_of_variable(select, &inputs, Expr::as_variable(&select.output[column])?, None)
        }
        Op::Union => {
            let parts = plan.inputs.iter().map(|part| values_of_column(part, column));
            Some(Plan::union(vec![plan.schema[column].clone()], parts.collect::<Option<_>>()?))
        }
        Op::Reduce(reduction) if column < reduction.keys || reduction.extreme().is_some() => {
            values_of_column(&plan.inputs[0], column)
        }
        Op::Window(_) if column < plan.inputs[0].schema.len() => values_of_column(&plan.inputs[0], column),
        _ => None,
    }
}

/// Of the input at this place.
pub(super) fn scan_name(input: usize) -> Arc<str> {
    input.to_string().into()
}

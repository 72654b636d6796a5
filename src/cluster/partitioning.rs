//! Where each node's rows lie, as far as the plan alone tells.
//!
//! Every worker derives the same, so an exchange that would move nothing is left out with no round to agree
//! on it. `explain` reads it too.

use hashbrown::HashMap;

use super::views::{is_pairs_both_ways, view_of_edges};
use crate::exec::Destination;
use crate::plan::{Expr, Kernel, Op, Plan, Reduction, Scope, Select, Step, Window};
use crate::storage::Type;

/// Every worker computes a relation that surely has no more rows.
const MOST_REPLICATED: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Partitioning {
    /// Every worker has all rows, of which there are at most so many, or so many for each pass.
    Replicated(usize),
    /// Each row is at the owner of its value in this column.
    ByOwner(usize),
    /// Each row is on some one worker.
    Arbitrary,
}

use Partitioning::{Arbitrary, ByOwner, Replicated};

#[derive(Clone, Copy, PartialEq)]
struct Properties {
    partitioning: Partitioning,
    /// All workers know the same passes of it, even those of which they have no row.
    has_common_passes: bool,
}

/// The properties of all nodes of a plan.
#[derive(Default)]
pub(super) struct Partitionings {
    nodes: HashMap<Plan, Properties>,
    /// Of each variable of each loop.
    variables: HashMap<(Scope, usize), Properties>,
    /// The loops and recursions whose variables each node reads.
    scopes: HashMap<Plan, Vec<Scope>>,
    recursions: Vec<Scope>,
}

impl Partitioning {
    fn at_most(rows: usize) -> Self {
        if rows <= MOST_REPLICATED { Replicated(rows) } else { Arbitrary }
    }

    fn rows(self) -> Option<usize> {
        if let Replicated(rows) = self { Some(rows) } else { None }
    }

    /// What both can have with no exchange: a worker drops the replicated rows that are not its own.
    fn common(self, other: Self, rows: fn(usize, usize) -> usize) -> Self {
        match (self, other) {
            (Replicated(a), Replicated(b)) => Self::at_most(rows(a, b)),
            (Replicated(_), kept) | (kept, Replicated(_)) => kept,
            _ if self == other => self,
            _ => Arbitrary,
        }
    }

    fn map_column(self, moved: impl FnOnce(usize) -> Option<usize>) -> Self {
        if let ByOwner(column) = self { moved(column).map_or(Arbitrary, ByOwner) } else { self }
    }

    fn place(self) -> Destination {
        match self {
            Replicated(_) => Destination::Everywhere,
            ByOwner(column) => Destination::OwnerOf(column),
            Arbitrary => Destination::Here,
        }
    }
}

impl Properties {
    const EMPTY: Self = Self { partitioning: Replicated(0), has_common_passes: true };

    /// Of a relation that may be either.
    fn or(self, other: Self) -> Self {
        Self {
            partitioning: self.partitioning.common(other.partitioning, usize::max),
            has_common_passes: self.has_common_passes && other.has_common_passes,
        }
    }
}

impl From<Partitioning> for Properties {
    fn from(partitioning: Partitioning) -> Self {
        Self { partitioning, has_common_passes: false }
    }
}

impl Partitionings {
    /// `nodes` has each after its inputs. A loop's variables start as empty, and widen until they are stable.
    pub fn new(nodes: &[Plan], is_on_client: impl Fn(&Plan) -> bool) -> Self {
        let recursions = nodes.iter().filter_map(|plan| Some(plan.op.recursion()?.0)).collect();
        let mut this = Self { recursions, ..Self::default() };
        for plan in nodes {
            let scopes = plan.scopes(plan.inputs.iter().flat_map(|input| &this.scopes[input]).copied());
            this.scopes.insert(plan.clone(), Vec::from_iter(scopes));
        }
        let mut has_widened = true;
        while std::mem::take(&mut has_widened) {
            for plan in nodes {
                let is_opaque = is_on_client(plan) || this.is_recursive(plan);
                this.nodes.insert(plan.clone(), if is_opaque { Arbitrary.into() } else { this.infer(plan) });
                let Op::Loop { scope } = plan.op else { continue };
                let (firsts, nexts) = plan.inputs.split_at(plan.inputs.len() / 2);
                for (index, (first, next)) in firsts.iter().zip(nexts).enumerate() {
                    let before = this.variable(scope, index);
                    let widened = before.or(this.nodes[first]).or(this.nodes[next]);
                    has_widened |= widened != before;
                    this.variables.insert((scope, index), widened);
                }
            }
        }
        this
    }

    /// Where the rows of a node are, or those of the variable `index` of a loop. `Here` if that is not known.
    pub fn place_of(&self, plan: &Plan, index: usize) -> Destination {
        match plan.op {
            Op::Loop { scope } => self.variable(scope, index).partitioning.place(),
            _ => self.of(plan).place(),
        }
    }

    pub fn has_common_passes(&self, plan: &Plan) -> bool {
        self.nodes.get(plan).is_some_and(|known| known.has_common_passes)
    }

    /// Whether `plan` is a step of a recursion, which makes its own exchanges.
    pub fn is_recursive(&self, plan: &Plan) -> bool {
        self.scopes[plan].iter().any(|scope| self.recursions.contains(scope))
    }

    /// Where each input of the join `plan` has to be, if that takes no measuring. An input is there already,
    /// unless it is loop-invariant or only tested for a row.
    pub fn colocation(&self, plan: &Plan, select: &Select) -> Option<Vec<Destination>> {
        let terms = Vec::from_iter(select.input_variables());
        let is_shared = |input: usize| {
            self.of(&plan.inputs[input]).rows().is_some() || select.only_tests_for_a_row(input)
        };
        let partitioned = Vec::from_iter((0..terms.len()).filter(|&input| !is_shared(input)));
        let mut places = vec![Destination::Everywhere; terms.len()];
        match partitioned[..] {
            [] if self.matches(plan, select).is_some_and(|rows| rows <= MOST_REPLICATED) => {}
            [] => *places[..select.atoms.len()].first_mut()? = Destination::Here,
            [first, ..] if first >= select.atoms.len() => return None,
            [only] => places[only] = self.of(&plan.inputs[only]).place(),
            [first, ..] => {
                let columns = select.atoms[first]
                    .iter()
                    .find_map(|&variable| self.columns_at_owner(plan, &terms, &partitioned, variable))?;
                for (&input, column) in partitioned.iter().zip(columns) {
                    places[input] = Destination::OwnerOf(column);
                }
            }
        }
        Some(places)
    }

    /// Whether the input has rows at the owner of a column with no exchange. A worker has its edges both ways.
    pub fn is_at_owner(&self, input: &Plan, column: usize) -> bool {
        self.of(input) == ByOwner(column) || (column == 1 && is_held(input))
    }

    /// Whether each group of the reduction `plan` is whole wherever its rows are.
    pub fn has_whole_groups(&self, plan: &Plan, keys: usize) -> bool {
        self.of(&plan.inputs[0]).map_column(|column| (column < keys).then_some(column)) != Arbitrary
    }

    /// For each of some `inputs`, a column with `variable` at whose owner its rows are. A loop-invariant
    /// table may follow the others there, by its first column.
    fn columns_at_owner(
        &self,
        plan: &Plan,
        terms: &[Vec<Option<usize>>],
        inputs: &[usize],
        variable: usize,
    ) -> Option<Vec<usize>> {
        let placed = |input: usize| {
            let mut columns = (0..terms[input].len()).filter(|&at| terms[input][at] == Some(variable));
            columns.find(|&column| self.is_at_owner(&plan.inputs[input], column))
        };
        let follows = |input: usize| {
            let is_invariant = self.scopes[&plan.inputs[input]].is_empty() && !self.scopes[plan].is_empty();
            (is_invariant && terms[input].first() == Some(&Some(variable))).then_some(0)
        };
        inputs.iter().find_map(|&input| placed(input))?;
        inputs.iter().map(|&input| placed(input).or_else(|| follows(input))).collect()
    }

    fn of(&self, plan: &Plan) -> Partitioning {
        self.nodes.get(plan).map_or(Arbitrary, |known| known.partitioning)
    }

    fn variable(&self, scope: Scope, index: usize) -> Properties {
        self.variables.get(&(scope, index)).copied().unwrap_or(Properties::EMPTY)
    }

    fn infer(&self, plan: &Plan) -> Properties {
        let input = |index: usize| self.of(&plan.inputs[index]);
        match &plan.op {
            _ if is_held(plan) => ByOwner(0).into(),
            Op::Nodes => ByOwner(0).into(),
            Op::Select(select) => self.of_join(plan, select).into(),
            Op::Union if plan.inputs.is_empty() => Properties::EMPTY,
            Op::Union => {
                let parts = plan.inputs.iter().map(|part| self.of(part));
                parts.fold(Replicated(0), |all, part| all.common(part, usize::saturating_add)).into()
            }
            Op::Reduce(reduction) => self.of_reduction(plan, reduction).into(),
            Op::Window(Window { segment, .. }) => match input(0) {
                ByOwner(column) if column < *segment => ByOwner(column).into(),
                _ => if *segment > 0 { ByOwner(0) } else { Arbitrary }.into(),
            },
            Op::Check { .. } => input(0).into(),
            Op::ReadPass => input(0).map_column(|column| column.checked_sub(1)).into(),
            Op::WritePass => {
                let table = input(0).map_column(|column| (column > 0).then_some(column));
                let partitioning = table.common(input(2).map_column(|column| Some(column + 1)), usize::max);
                Properties { partitioning, has_common_passes: true }
            }
            Op::Variable { scope, index } => self.variable(*scope, *index),
            Op::Output(index) => match plan.inputs[0].op {
                Op::Loop { scope } => self.variable(scope, *index),
                _ => Arbitrary.into(),
            },
            Op::Kernel(kernel, _) => of_kernel(kernel).into(),
            _ => Arbitrary.into(),
        }
    }

    fn of_join(&self, plan: &Plan, select: &Select) -> Partitioning {
        let Some(places) = self.colocation(plan, select) else { return Arbitrary };
        match select.atoms.iter().zip(places).find(|(_, place)| *place != Destination::Everywhere) {
            None => self.matches(plan, select).map_or(Arbitrary, Replicated),
            Some((atom, Destination::OwnerOf(column))) => {
                let is_copy = |value: &Expr| value.as_variable() == Some(atom[column]);
                select.output.iter().position(is_copy).map_or(Arbitrary, ByOwner)
            }
            Some(_) => Arbitrary,
        }
    }

    /// A bound on the matches of a join whose atoms are all replicated.
    fn matches(&self, plan: &Plan, select: &Select) -> Option<usize> {
        let mut atoms = plan.inputs[..select.atoms.len()].iter().map(|input| self.of(input).rows());
        let rows = atoms.try_fold(1, |product: usize, rows| Some(product.saturating_mul(rows?)))?;
        let fans_out = select.steps.iter().any(|step| matches!(step, Step::Unnest(..)));
        (rows == 0 || !fans_out).then_some(rows)
    }

    fn of_reduction(&self, plan: &Plan, &Reduction { keys, .. }: &Reduction) -> Partitioning {
        let groups = match keys {
            0 => Some(1),
            _ => plan.inputs[0].branches().iter().map(|body| self.groups(body, keys)).sum(),
        };
        // A list may hold as much as a table.
        let has_lists = plan.schema.iter().any(|ty| matches!(ty, Type::List(_)));
        match (self.of(&plan.inputs[0]), groups) {
            (Replicated(rows), _) => Replicated(groups.map_or(rows, |groups| groups.min(rows))),
            (ByOwner(column), _) if column < keys => ByOwner(column),
            (_, Some(groups @ ..=MOST_REPLICATED)) if !has_lists => Replicated(groups),
            _ if keys == 0 => Arbitrary,
            _ => ByOwner(0),
        }
    }

    /// A bound on the values of the first `keys` columns.
    fn groups(&self, body: &Plan, keys: usize) -> Option<usize> {
        let is_constant = Reduction::distinct(keys).has_one_group_in(body);
        if is_constant { Some(1) } else { self.of(body).rows() }
    }
}

/// If the kernel declines, its fallback's rows are moved to the same place.
fn of_kernel(kernel: &Kernel) -> Partitioning {
    match kernel {
        Kernel::Spmv(_) | Kernel::Propagate(_) => ByOwner(0),
        Kernel::Intersect(pattern) if !pattern.group_by.is_empty() => ByOwner(0),
        _ => Arbitrary,
    }
}

/// Whether each worker makes the rows of `plan` from its own rows of the bound graph.
pub(super) fn is_held(plan: &Plan) -> bool {
    view_of_edges(plan).is_some() || is_pairs_both_ways(plan)
}

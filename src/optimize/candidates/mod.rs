//! The guarded operators that a node's shape allows, and the layouts that their results may have.

mod in_place;

use hashbrown::HashMap;

use self::in_place::{Changes, in_place};
use super::physical::{Site, Target};
use crate::plan::{DenseSplit, Fold, Op, Operator, PhysicalPlan, Plan, Reduction, Scope, Step};
use crate::storage::Type;

/// How a relation may be held, other than as plain rows. For an `iter` table, how its passes may be.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Layout {
    pub may_be_arrays: bool,
    pub may_be_graph: bool,
    /// It surely has at most one row.
    pub is_scalar: bool,
}

impl Layout {
    const EMPTY: Self = Self { may_be_arrays: false, may_be_graph: false, is_scalar: true };

    /// Of a relation that may be either.
    pub fn or(self, other: Self) -> Self {
        Self {
            may_be_arrays: self.may_be_arrays || other.may_be_arrays,
            may_be_graph: self.may_be_graph || other.may_be_graph,
            is_scalar: self.is_scalar && other.is_scalar,
        }
    }
}

pub(super) struct Candidates<'a> {
    physical: &'a PhysicalPlan,
    target: Target<'a>,
    layouts: HashMap<&'a Plan, Layout>,
    changes: Changes<'a>,
    /// Of each variable of each loop.
    variables: HashMap<(Scope, usize), Layout>,
}

impl<'a> Candidates<'a> {
    /// `nodes` has each after its inputs. A loop's variables start as empty, and widen until they are stable.
    pub fn new(nodes: &[&'a Plan], physical: &'a PhysicalPlan, target: Target<'a>) -> Self {
        let changes =
            if let Site::Fragment = target.site { Changes::new() } else { in_place(nodes, physical) };
        let mut this = Self { physical, target, changes, layouts: HashMap::new(), variables: HashMap::new() };
        let mut has_widened = true;
        while std::mem::take(&mut has_widened) {
            for &plan in nodes {
                this.layouts.insert(plan, this.infer(plan));
                let Op::Loop { scope } = plan.op else { continue };
                let (firsts, nexts) = plan.inputs.split_at(plan.inputs.len() / 2);
                for (index, (first, next)) in firsts.iter().zip(nexts).enumerate() {
                    let before = this.variable(scope, index);
                    let widened = before.or(this.layout(first)).or(this.layout(next));
                    has_widened |= widened != before;
                    this.variables.insert((scope, index), widened);
                }
            }
        }
        this
    }

    /// In the order that they are tried.
    pub fn of(&self, plan: &Plan, is_wanted_as_arrays: bool) -> Vec<Operator> {
        let mut operators = Vec::from_iter(self.is_single_row(plan).then_some(Operator::SingleRow));
        operators.extend(self.changes.get(plan));
        if self.target.has_kernels {
            operators.extend(self.on_graphs(plan));
            operators.extend(self.on_vertices(plan, is_wanted_as_arrays));
            operators.extend(is_dense_sum(plan).then_some(Operator::Dense));
            operators.extend(matches!(plan.op, Op::Kernel(..)).then_some(Operator::Kernel));
        }
        operators.extend(is_partitionable(plan).then_some(Operator::PartitionedReduce));
        operators
    }

    fn layout(&self, plan: &Plan) -> Layout {
        self.layouts.get(plan).copied().unwrap_or_default()
    }

    fn variable(&self, scope: Scope, index: usize) -> Layout {
        self.variables.get(&(scope, index)).copied().unwrap_or(Layout::EMPTY)
    }

    fn infer(&self, plan: &Plan) -> Layout {
        let input = |index: usize| self.layout(&plan.inputs[index]);
        let computed = |is_scalar| Layout {
            may_be_arrays: self.on_vertices(plan, false).any(|operator| operator != Operator::VertexFold),
            may_be_graph: self.on_graphs(plan).is_some(),
            is_scalar,
        };
        match &plan.op {
            Op::Scan { name, key } => Layout { is_scalar: *key == Some(0), ..(self.target.layout)(name) },
            Op::Nodes => Layout { may_be_arrays: true, ..Layout::default() },
            Op::Edges => Layout { may_be_graph: true, ..Layout::default() },
            Op::Select(select) => computed(
                (0..select.atoms.len()).all(|atom| input(atom).is_scalar)
                    && !select.steps.iter().any(|step| matches!(step, Step::Unnest(..))),
            ),
            Op::Reduce(reduction) => computed(reduction.keys == 0 || input(0).is_scalar),
            Op::Union => Layout {
                is_scalar: plan.inputs.is_empty(),
                ..(0..plan.inputs.len()).map(input).fold(Layout::EMPTY, Layout::or)
            },
            Op::Check { .. } | Op::ReadPass => input(0),
            Op::WritePass => input(0).or(input(2)),
            Op::Variable { scope, index } => self.variable(*scope, *index),
            Op::Output(index) => match plan.inputs[0].op {
                Op::Loop { scope } => self.variable(scope, *index),
                _ => Layout::default(),
            },
            Op::Kernel(kernel, _) => {
                input(0).or(Layout { may_be_arrays: kernel.gives_arrays(), ..Layout::EMPTY })
            }
            _ => Layout::default(),
        }
    }

    fn is_single_row(&self, plan: &Plan) -> bool {
        // A hash table of groups would turn -0 into 0.
        let is_kept = |ty: &Type| ty.is_integer() || matches!(ty, Type::Bool | Type::String);
        let body = match &plan.op {
            Op::Reduce(reduction)
                if reduction.folds.iter().all(Fold::is_elementary)
                    && plan.schema.iter().all(is_kept)
                    && self.physical.can_pipeline(&plan.inputs[0], plan) =>
            {
                &plan.inputs[0]
            }
            _ => plan,
        };
        body.as_select().is_some_and(|select| {
            self.layout(body).is_scalar
                && !select.has_equi_join()
                && select.negations().all(|(_, terms)| terms.iter().all(Option::is_none))
        })
    }

    fn on_graphs(&self, plan: &Plan) -> Option<Operator> {
        let is_graph = |input: &Plan| self.layout(input).may_be_graph;
        match &plan.op {
            Op::Reduce(Reduction { keys: 2 | 3, folds }) if folds.is_empty() => {
                let branches = plan.inputs[0].branches();
                (matches!(branches.len(), 1 | 2) && branches.iter().all(is_graph))
                    .then_some(Operator::GraphDistinct)
            }
            _ => plan.as_edge_view().filter(|(base, _)| is_graph(base)).map(|_| Operator::GraphView),
        }
    }

    fn on_vertices(&self, plan: &Plan, is_wanted: bool) -> impl Iterator<Item = Operator> + use<> {
        let joins_arrays = |body: &Plan| {
            body.as_select().is_some_and(|select| {
                let joined = &body.inputs[..select.atoms.len()];
                select.may_be_vertex_join()
                    && body.inputs.iter().all(|input| input.op != Op::Edges)
                    && (is_wanted || joined.iter().any(|input| self.layout(input).may_be_arrays))
            })
        };
        let (mut maps, mut folds, mut merges) = (false, false, false);
        match &plan.op {
            Op::Select(select) => maps = select.is_keyed_by_an_atom() && joins_arrays(plan),
            Op::Reduce(reduction) => {
                let (bodies, values) = (plan.inputs[0].branches(), &plan.schema[reduction.keys..]);
                let is_elementary = reduction.folds.iter().all(Fold::is_elementary);
                let is_foldable = |body: &Plan| reduction.has_one_group_in(body) && joins_arrays(body);
                folds = is_elementary
                    && !values.is_empty()
                    && values.iter().all(Type::is_number)
                    && bodies.iter().any(is_foldable);
                merges = (is_elementary || reduction.as_argmin().is_some())
                    && (reduction.keys == 1 || (reduction.keys > 1 && values.is_empty()))
                    && values.iter().all(|ty| ty.is_number() || *ty == Type::String)
                    && !plan.schema.contains(&Type::Bool)
                    && bodies.iter().any(|body| is_wanted || self.layout(body).may_be_arrays);
            }
            _ => {}
        }
        [(maps, Operator::VertexMap), (folds, Operator::VertexFold), (merges, Operator::VertexMerge)]
            .into_iter()
            .filter_map(|(applies, operator)| applies.then_some(operator))
    }
}

fn is_dense_sum(plan: &Plan) -> bool {
    let Op::Reduce(reduction) = &plan.op else { return false };
    let values = &plan.schema[reduction.keys..];
    let mut bodies = plan.inputs[0].branches().iter().filter_map(Plan::as_select);
    reduction.folds.iter().all(|fold| *fold == Fold::Sum)
        && values.iter().all(Type::is_number)
        && values.contains(&Type::Double)
        && bodies.any(|select| !DenseSplit::all(select, reduction.keys).is_empty())
}

/// One key has no more groups than its atom has rows, so it is worth partitions only if each group is large.
fn is_partitionable(plan: &Plan) -> bool {
    let Op::Reduce(Reduction { keys, folds }) = &plan.op else { return false };
    let mut bodies = plan.inputs[0].branches().iter().filter_map(Plan::as_select);
    (*keys > 1 || (*keys == 1 && !folds.iter().all(Fold::is_elementary)))
        && bodies.any(|select| select.atoms.len() > 1)
}

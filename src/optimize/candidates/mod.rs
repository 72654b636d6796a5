//! The guarded operators that a node's shape allows, and the layouts that their results may have.

mod in_place;

use hashbrown::HashMap;

use self::in_place::{Changes, in_place};
use super::edge_body::is_id_type;
use super::physical::{Site, Target};
use crate::plan::{
    Expr, Fold, Kernel, LaneQuery, LaneWork, Op, Operator, PhysicalPlan, Plan, Reduction, Role, Scope, Spmv,
    Step,
};
use crate::storage::Type;

/// How a relation may be held, other than as plain rows. For an `iter` table, how its passes may be.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Layout {
    pub may_be_arrays: bool,
    pub may_be_graph: bool,
    pub may_be_lanes: bool,
    /// It surely has at most one row.
    pub is_scalar: bool,
}

impl Layout {
    const EMPTY: Self =
        Self { may_be_arrays: false, may_be_graph: false, may_be_lanes: false, is_scalar: true };

    /// Of a relation that may be either.
    pub fn or(self, other: Self) -> Self {
        Self {
            may_be_arrays: self.may_be_arrays || other.may_be_arrays,
            may_be_graph: self.may_be_graph || other.may_be_graph,
            may_be_lanes: self.may_be_lanes || other.may_be_lanes,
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
            operators.extend(self.is_on_lanes(plan).then_some(Operator::Lanes));
            operators.extend(self.on_vertices(plan, is_wanted_as_arrays));
            operators.extend(self.may_scatter(plan).then_some(Operator::VertexScatter));
            operators.extend(self.is_a_repeated_count(plan).then_some(Operator::Incremental));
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
            may_be_arrays: self.on_vertices(plan, false).any(|operator| operator != Operator::VertexFold)
                || self.may_be_by_vertex(plan),
            may_be_graph: self.on_graphs(plan).is_some(),
            may_be_lanes: plan.schema.len() > 2 && self.is_on_lanes(plan),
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

    /// Whether it reduces by one key, over a join that reads the graph or its vertices.
    fn may_be_by_vertex(&self, plan: &Plan) -> bool {
        let has_vertices = |input: &Plan| self.layout(input).may_be_arrays || self.layout(input).may_be_graph;
        let reads_vertices = |body: &Plan| body.as_select().is_some() && body.inputs.iter().any(has_vertices);
        matches!(plan.op, Op::Reduce(Reduction { keys: 1, .. }))
            && !matches!(self.target.site, Site::Fragment)
            && is_id_type(&plan.schema[0])
            && plan.inputs[0].branches().iter().any(reads_vertices)
    }

    fn may_scatter(&self, plan: &Plan) -> bool {
        let is_plain = |folds: &[Fold]| folds.len() <= 1 && folds.iter().all(Fold::is_elementary);
        matches!(&plan.op, Op::Reduce(reduction) if is_plain(&reduction.folds))
            && self.may_be_by_vertex(plan)
            && plan.schema[1..].iter().all(Type::is_number)
    }

    /// Whether each pass of a loop counts, over the same edges, the neighbours that are in some table.
    fn is_a_repeated_count(&self, plan: &Plan) -> bool {
        let Op::Kernel(Kernel::Spmv(Spmv { term, fold }), _) = &plan.op else { return false };
        let varies = |role| plan.operands_as(role).any(|operand| !self.physical[operand].scopes.is_empty());
        let is_one = |value: &Expr| matches!(value, Expr::Constant(one) if one.as_f64() == Some(1.0));
        varies(Role::Sources)
            && !varies(Role::Matrix)
            && (term.filter.is_none() || term.only_drops_self_loops())
            && term.value.iter().all(is_one)
            && fold.iter().all(|fold| fold.properties().is_invertible)
    }

    /// Lanes start where a range or a product gives each key a vector, or a join folds vectors. What reads them keeps them.
    fn is_on_lanes(&self, plan: &Plan) -> bool {
        let suits = |body: &Plan, work| {
            let Some(select) = body.as_select() else { return self.layout(body).may_be_lanes };
            LaneQuery::of(select, work).is_some_and(|query| {
                let has_lanes = query.generator.is_some()
                    || body.inputs[..select.atoms.len()].iter().any(|input| self.layout(input).may_be_lanes);
                let is_product = |lane| {
                    query.is_product(lane)
                        && query.atoms_with(lane).all(|(atom, _)| !self.layout(&body.inputs[atom]).is_scalar)
                };
                query.lanes().into_iter().any(|lane| has_lanes || is_product(lane))
                    || query.joins_vectors(|atom| self.layout(&body.inputs[atom]).may_be_graph)
            })
        };
        match &plan.op {
            Op::Select(_) => suits(plan, LaneWork::Map),
            Op::Reduce(reduction) => LaneWork::of(reduction, &plan.schema)
                .is_some_and(|work| plan.inputs[0].branches().iter().any(|body| suits(body, work))),
            Op::Kernel(Kernel::Spmv(_), _) => self.is_on_lanes(&plan.inputs[0]),
            _ => false,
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

/// One key has no more groups than its atom has rows, so it is worth partitions only if each group is large.
fn is_partitionable(plan: &Plan) -> bool {
    let Op::Reduce(Reduction { keys, folds }) = &plan.op else { return false };
    let mut bodies = plan.inputs[0].branches().iter().filter_map(Plan::as_select);
    (*keys > 1 || (*keys == 1 && !folds.iter().all(Fold::is_elementary)))
        && bodies.any(|select| select.atoms.len() > 1)
}

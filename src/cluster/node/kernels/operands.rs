//! A kernel's tables on their way from their owners to a shard's local vertices, and its result on the way back.

use crate::attempt::{Attempt, require};
use crate::cluster::node::{Destination, Node};
use crate::cluster::shard::Shard;
use crate::error::{Error, Result};
use crate::exec::kernels::Operands;
use crate::exec::{Context, Relation, Shape, VertexTable};
use crate::kernel::{Presence, Vertices, coded};
use crate::plan::{EdgeInput, EdgeTerm, Plan, Role};
use crate::storage::{Batch, Column, Graph, Type};

pub(super) const NO_TEXT: &str = "workers send no text along the edges";

impl Node<'_> {
    /// The matrix of a kernel that computes `term`, with its vertices' ids if the term reads them.
    pub(super) fn matrix_for(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        term: &EdgeTerm,
    ) -> Attempt<Shard> {
        let is_wide = |input: &EdgeInput| matches!(input, EdgeInput::Column(_));
        require(!term.inputs.iter().any(is_wide), "workers keep only the weight of an edge")?;
        let shard = self.matrices(context, plan)?.remove(0);
        let reads_ids = term.reads(EdgeInput::SourceId) || term.reads(EdgeInput::TargetId);
        Ok(if reads_ids { shard.named(self.mesh)? } else { shard })
    }

    /// This worker's seeds. It also evaluates all that the other tables read, whose failure is the program's.
    /// What was hoisted into those tables may fail for a vertex that no edge reaches, so it is left for later.
    pub(super) fn seeds(&self, context: &mut dyn Context, plan: &Plan) -> Result<Option<Relation>> {
        for (_, table) in plan.operands().filter(|(role, _)| matches!(role, Role::Sources | Role::Targets)) {
            context.evaluate_all(if table.as_select().is_some() {
                &table.inputs
            } else {
                std::slice::from_ref(table)
            })?;
        }
        self.own_table(context, plan, Role::Seeds)
    }

    /// The rows of an operand whose keys this worker owns.
    pub(super) fn own_table(
        &self,
        context: &mut dyn Context,
        plan: &Plan,
        role: Role,
    ) -> Result<Option<Relation>> {
        let own = |table| {
            let rows = context.evaluate(table)?;
            let part = self.part_of(rows, context, table, plan)?;
            self.fetch(&part, Destination::OwnerOf(0))
        };
        plan.operands_as(role).next().map(own).transpose()
    }

    /// For a run on this worker's `matrix`, with tables over its vertices.
    pub(super) fn operands<'a, 'c: 'a>(
        &'a self,
        context: &dyn Context<'c>,
        plan: &'a Plan,
        matrix: Graph,
        tables: Vec<(Role, Vertices)>,
    ) -> Operands<'a> {
        let relation = |(role, table): (Role, Vertices)| {
            let schema =
                [table.ids.ty()].into_iter().chain(table.columns.iter().map(|array| array.ty())).collect();
            (role, Relation::vertices(table, schema))
        };
        Operands {
            matrices: vec![matrix],
            tables: tables.into_iter().map(relation).collect(),
            wanted: None,
            schema: &plan.schema,
            environment: self.local,
            limits: context.limits(),
            exchange: None,
        }
    }
}

impl Shard {
    /// A worker's own rows as arrays that it can send.
    pub(super) fn own_arrays(&self, rows: &Relation) -> Attempt<VertexTable> {
        require(!rows.schema()[1..].contains(&Type::String), NO_TEXT)?;
        VertexTable::of(rows, &self.mirrors.own_ids)
    }

    /// The own vertices' rows of a kernel's `result`, and the `others`.
    pub(super) fn own_rows(&self, result: &Relation, others: Batch, schema: &[Type]) -> Result<Relation> {
        let Shape::Vertices { table, .. } = result.shape() else {
            return Err(Error::internal("a kernel gave no vertex table"));
        };
        let (present, columns) = self.mirrors.narrowed(table)?;
        self.own_relation(present, columns, others, schema)
    }

    /// From `columns` with an entry for each own vertex.
    pub(super) fn own_relation(
        &self,
        present: Presence,
        columns: Vec<Column>,
        others: Batch,
        schema: &[Type],
    ) -> Result<Relation> {
        let ids = &self.mirrors.own_ids;
        let typed = |(column, ty): (Column, &Type)| column.with_type(ty).decoded();
        let columns = Vec::from_iter(columns.into_iter().zip(&schema[1..]).map(typed));
        let keys = Vertices { present, ..Vertices::all(ids.clone()) };
        if !schema[1..].contains(&Type::String) {
            let known = Vertices { columns: columns.into_iter().map(Into::into).collect(), ..keys };
            return Ok(VertexTable { known, others }.into_relation(schema));
        }
        // An array holds only its own dictionary's text.
        let codes = keys.gather()?.0.listed();
        let values = columns.iter().map(|column| column.take(&codes));
        let rows =
            Batch::new([coded(codes.clone(), ids, schema[0].clone())].into_iter().chain(values).collect());
        Ok(Batch::concat(schema, &[rows, others])?.into())
    }
}

//! What a run is given: its graph, tables and parameters, and the hardware that it may use.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Relation, Shape};
use crate::error::{Error, Result};
use crate::kernel::relational::RowSteps;
use crate::kernel::{Kernels, eval};
use crate::limits::{Limits, with_stack};
use crate::monitor::Monitor;
use crate::optimize::{Layout, Site, Target, plan_physical};
use crate::plan::{Expr, Function, PhysicalPlan, Plan, Select};
use crate::storage::{Graph, Type, Value};

#[derive(Default)]
pub(crate) struct Environment {
    pub graph: Option<Graph>,
    pub tables: HashMap<Arc<str>, Relation>,
    /// If the run is a pass of a loop of the caller's, the tables that stay the same.
    pub invariant: Vec<Arc<str>>,
    pub parameters: HashMap<Arc<str>, Value>,
    /// Without kernels, the vector operators run everything.
    pub kernels: Option<Kernels>,
    pub monitor: Monitor,
    /// In bytes, beyond the graph and the tables. By default, what the machine has free.
    pub memory: Option<u64>,
}

impl Environment {
    pub fn limits(&self) -> Limits {
        Limits::new(self.monitor.clone(), self.memory)
    }

    /// The operators that run `roots` here. A table that is yet to be read will be plain rows.
    pub fn physical_plan(&self, roots: &[Plan], site: Site) -> PhysicalPlan {
        let layout = &|name: &str| self.tables.get(name).map(layout).unwrap_or_default();
        let (has_kernels, invariant) = (self.kernels.is_some(), &self.invariant);
        let has_row_steps = self.row_steps().is_some();
        plan_physical(roots, Target { site, has_kernels, has_row_steps, layout, invariant })
    }

    /// The same parameters and hardware, with other tables and no graph.
    #[cfg(feature = "cluster")]
    pub fn with_tables(&self, tables: HashMap<Arc<str>, Relation>) -> Self {
        let (parameters, kernels, monitor) =
            (self.parameters.clone(), self.kernels.clone(), self.monitor.clone());
        Self { tables, parameters, kernels, monitor, memory: self.memory, ..Self::default() }
    }

    pub fn kernels(&self) -> Result<&Kernels> {
        self.kernels.as_ref().ok_or_else(|| Error::internal("kernels are off"))
    }

    pub(super) fn row_steps(&self) -> Option<&dyn RowSteps> {
        self.kernels.as_ref()?.row_steps()
    }

    pub(super) fn table(&self, name: &str) -> Result<&Relation> {
        self.tables.get(name).ok_or_else(|| Error::program(format!("there is no table `{name}`")))
    }

    pub(super) fn graph(&self) -> Result<&Graph> {
        self.graph.as_ref().ok_or_else(|| Error::program("the program reads a graph, and none was given"))
    }

    /// Replaces parameters by their values, and computes what reads no variable. A part that
    /// fails is left, as no row may ever reach it.
    pub fn bind(&self, expr: &Expr) -> Result<Expr> {
        let call = match expr {
            Expr::Variable(..) | Expr::Constant(_) => return Ok(expr.clone()),
            Expr::Parameter(name, _) => {
                let missing = || Error::program(format!("the parameter ${name} has no value"));
                return Ok(Expr::Constant(self.parameters.get(name).ok_or_else(missing)?.clone()));
            }
            Expr::Call(call) => call,
        };
        let arguments = call.arguments.iter().map(|argument| with_stack(|| self.bind(argument)));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        if let (Function::If, [Expr::Constant(Value::Bool(holds)), yes, no]) =
            (&call.function, &arguments[..])
        {
            return Ok(if *holds { yes } else { no }.clone());
        }
        // A list may be long, and a user's function is not called unless a row asks for it.
        let is_constant = arguments.iter().all(|argument| matches!(argument, Expr::Constant(_)))
            && !matches!(call.ty, Type::List(_))
            && !matches!(call.function, Function::User(_));
        let bound = Expr::Call(call.with_arguments(arguments).into());
        Ok(is_constant.then(|| eval::constant(&bound).ok()).flatten().map_or(bound, Expr::Constant))
    }

    pub(super) fn bind_select(&self, select: &Select) -> Result<Select> {
        let mut failure = None;
        let bound = select.map_exprs(|expr| {
            self.bind(expr).unwrap_or_else(|error| {
                failure = Some(error);
                expr.clone()
            })
        });
        failure.map_or(Ok(bound), Err)
    }
}

fn layout(table: &Relation) -> Layout {
    match table.shape() {
        Shape::Vertices { .. } => Layout { may_be_arrays: true, ..Layout::default() },
        Shape::Graph(_) => Layout { may_be_graph: true, ..Layout::default() },
        Shape::Lanes(_) => Layout { may_be_lanes: true, ..Layout::default() },
        Shape::Passes(passes) => {
            passes.kept.iter().map(|(_, pass)| layout(pass)).fold(Layout::default(), Layout::or)
        }
        Shape::Rows(_) | Shape::Journal(_) | Shape::Resident(_) => Layout::default(),
    }
}

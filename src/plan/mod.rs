//! The plan that every language compiles to: a shared graph of typed operators over bags.
//!
//! Nodes are immutable and identified by address, so a node with two users is computed once.
//! Nothing here reads data or does I/O.

mod build;
mod display;
mod draws;
mod erase;
mod expr;
mod function;
mod kernel;
mod lanes;
mod limit;
mod logical;
mod math;
mod merges;
mod monotone;
mod names;
mod node;
mod optional;
mod paths;
mod physical;
mod product;
mod property_scan;
mod reduce;
mod region;
mod select;
mod sequential;
mod shapes;
mod user;
mod window;

pub(crate) use expr::{Call, Expr};
pub(crate) use function::{Domain, Function, Sketch};
pub(crate) use kernel::{Carried, Chain, Closure, Levels, Link, Matrix};
pub(crate) use kernel::{
    Constraint, EdgeInput, EdgeTerm, Intersect, Kernel, Parent, Propagate, Role, Spmv, Topological,
};
pub(crate) use lanes::{LaneQuery, LaneWork};
pub(crate) use logical::{Calendar, LogicalFunction};
pub(crate) use math::{Math, MathCode};
pub(crate) use merges::Merges;
pub(crate) use monotone::{Shift, Slope, Trend};
pub(crate) use names::Names;
pub(crate) use node::{Node, Op, Origin, Plan, Scope, blame};
pub(crate) use physical::{Choice, Operator, PhysicalNode, PhysicalPlan};
pub(crate) use product::Factor;
pub(crate) use property_scan::{GraphColumn, GraphRows, PropertyScan};
pub(crate) use reduce::{Extreme, Fold, Mean, Reduction};
#[cfg(test)]
pub(crate) use reduce::{Growth, Regrouping};
pub(crate) use region::{Member, Region};
pub(crate) use select::{Select, Step};
pub(crate) use sequential::{Accumulation, Draw, Over, Random};
pub(crate) use user::NamedFunction;
pub use user::{Signature, UserFunction};
pub(crate) use window::{Measure, Probes, Window};

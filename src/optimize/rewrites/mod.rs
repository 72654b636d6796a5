//! The rewrites that bring every spelling of a program to one form, one to a file.

mod close_symmetry;
mod distribute_join;
mod distribute_select;
mod find_cycles;
mod flatten_unions;
mod forward_pass;
mod lift_filters;
mod loop_conditions;
mod loop_to_fixpoint;
mod merge_selects;
mod narrow_edges;
mod prune_loops;
mod push_constants;
mod reduce_classmates;
mod remove_reduce;
mod remove_repeated_branches;
mod simplify_select;

pub(super) use prune_loops::prune_loops;
pub(super) use remove_reduce::remove_reduce;

use super::strategy::Strategy;

/// Every rewrite that needs to see only a node and what is under it.
pub(super) fn local() -> impl Strategy {
    simplify_select::simplify_select
        .or(merge_selects::merge_selects)
        .or(flatten_unions::flatten_unions)
        .or(remove_repeated_branches::remove_repeated_branches)
        .or(remove_reduce)
        .or(narrow_edges::narrow_edges)
        .or(lift_filters::lift_filters)
        .or(close_symmetry::close_symmetry)
        .or(distribute_join::distribute_join)
        .or(distribute_select::distribute_select)
        .or(find_cycles::find_cycles)
        .or(reduce_classmates::reduce_classmates)
        .or(push_constants::push_constants)
        .or(loop_to_fixpoint::loop_to_fixpoint)
        .or(forward_pass::forward_pass)
        .repeated()
}

//! The rewrites that bring every spelling of a program to one form, one to a file.

mod aggregate_eagerly;
mod close_symmetry;
mod distribute_join;
mod distribute_select;
mod drop_positions;
mod drop_repeated_source;
mod drop_weights;
mod flatten_unions;
mod forward_pass;
mod fuse_groupings;
mod lift_filters;
mod limit_positions;
mod look_up_position;
mod loop_conditions;
mod loop_to_fixpoint;
mod merge_selects;
mod prune_columns;
mod prune_loops;
mod push_down_constants;
mod rank_by_position;
mod remove_reduce;
mod remove_repeated_branches;
mod rule_out_weights;
mod simplify_select;
mod split_disjunction;
mod use_strong_components;

pub(super) use prune_columns::prune_columns;
pub(crate) use prune_columns::scanned_columns;
pub(super) use prune_loops::prune_loops;
pub(super) use remove_reduce::remove_reduce;

use super::Log;
use super::strategy::{Strategy, first_of};

/// Every rewrite that needs to see only a node and what is under it.
pub(super) fn local(log: &Log) -> impl Strategy {
    first_of! {
        log;
        simplify_select::simplify_select,
        rule_out_weights::rule_out_weights,
        merge_selects::merge_selects,
        flatten_unions::flatten_unions,
        remove_repeated_branches::remove_repeated_branches,
        remove_reduce::remove_reduce,
        fuse_groupings::fuse_groupings,
        drop_positions::drop_positions,
        rank_by_position::rank_by_position,
        limit_positions::limit_positions,
        look_up_position::look_up_position,
        drop_repeated_source::drop_idle_defaults,
        drop_repeated_source::drop_rejoined_source,
        drop_weights::drop_weights,
        lift_filters::lift_filters,
        close_symmetry::close_symmetry,
        distribute_join::distribute_join,
        distribute_select::distribute_select,
        split_disjunction::split_disjunction,
        use_strong_components::use_strong_components,
        aggregate_eagerly::aggregate_eagerly,
        push_down_constants::push_down_constants,
        loop_to_fixpoint::loop_to_fixpoint,
        forward_pass::forward_pass,
    }
    .repeated()
}

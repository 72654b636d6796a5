//! Triangles over several relations, where one symmetric relation, the cover, contains all the others.
//!
//! Each triangle of the cover is found once. Bits on its edges, their labels, say which relations hold them
//! and how their ids compare. Those decide which of the six assignments of variables to corners match.

use std::sync::Arc;

use super::{is_complete, pairs};
use crate::plan::{Constraint, Intersect};
use crate::storage::{Graph, Side};

/// The variables of a triangle's first, second and third corner.
const ASSIGNMENTS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
/// An edge's labels fit a byte.
const MOST_LABELS: usize = 8;

/// Something that may hold of an edge, seen from its earlier corner.
#[derive(Clone)]
pub(crate) enum Label {
    /// The other end is in that corner's row of this matrix.
    InRow(Arc<Side>),
    /// The other end has the lesser id.
    IdFalls,
}

pub(crate) struct LabelledTriangles {
    /// That it contains the other relations is only checked as the labels are computed.
    pub cover: Graph,
    pub labels: Vec<Label>,
    /// For the edges between corners (0, 1), (0, 2) and (1, 2): from an edge's labels to a bit for each
    /// assignment that it allows.
    pub allowed: [[u8; 1 << MOST_LABELS]; 3],
    /// If matches are counted by a variable, the assignments that give it to each corner.
    pub credited: Option<[u8; 3]>,
}

/// For each variable and each one at a later corner: the labels that their edge must lack, and must have.
type Requirements = [[[u8; 2]; 3]; 3];

impl LabelledTriangles {
    pub(super) fn recognize(pattern: &Intersect, graphs: &[Graph]) -> Option<Self> {
        let symmetric = graphs.iter().filter(|graph| Arc::ptr_eq(&graph.outgoing, &graph.incoming));
        let cover = symmetric.max_by_key(|graph| graph.facts.entries)?.clone();
        let fits = pattern.variables == 3
            && pattern.group_by.len() <= 1
            && is_complete(pattern)
            && graphs.iter().all(|graph| graph.facts.entries <= cover.facts.entries)
            && has_distinct_corners(pattern, graphs);
        let (labels, requirements) = fits.then(|| requirements(pattern, graphs, &cover))??;
        let allowed = [(0, 1), (0, 2), (1, 2)].map(|(first, second)| {
            std::array::from_fn(|bits| {
                assignments(|assignment| {
                    let [lacks, has] = requirements[assignment[first]][assignment[second]];
                    bits as u8 & lacks == 0 && bits as u8 & has == has
                })
            })
        });
        let credited =
            |&key: &usize| [0, 1, 2].map(|corner| assignments(|assignment| assignment[corner] == key));
        Some(Self { cover, labels, allowed, credited: pattern.group_by.first().map(credited) })
    }
}

fn assignments(passes: impl Fn([usize; 3]) -> bool) -> u8 {
    ASSIGNMENTS.into_iter().enumerate().map(|(bit, assignment)| u8::from(passes(assignment)) << bit).sum()
}

/// Whether no edge or constraint relates a variable to itself, and every match has three distinct vertices.
fn has_distinct_corners(pattern: &Intersect, graphs: &[Graph]) -> bool {
    let constrained =
        pattern.constraints.iter().map(|&(Constraint::Less(a, b) | Constraint::NotEqual(a, b))| [a, b]);
    let loopless = pattern.edges.iter().zip(graphs).filter(|(_, graph)| !graph.facts.self_loops);
    let apart: Vec<[usize; 2]> = constrained.chain(loopless.map(|(&edge, _)| edge)).collect();
    apart.iter().chain(&pattern.edges).all(|[a, b]| a != b)
        && pairs(3).all(|(a, b)| apart.contains(&[a, b]) || apart.contains(&[b, a]))
}

/// `None` if there are too many labels.
fn requirements(pattern: &Intersect, graphs: &[Graph], cover: &Graph) -> Option<(Vec<Label>, Requirements)> {
    let (mut sides, mut requirements) = (Vec::new(), Requirements::default());
    let mut require = |earlier: usize, later: usize, label: usize, is_set: bool| {
        (label < MOST_LABELS).then(|| requirements[earlier][later][usize::from(is_set)] |= 1 << label)
    };
    for (&[source, target], graph) in pattern.edges.iter().zip(graphs) {
        for (earlier, later, side) in [(source, target, &graph.outgoing), (target, source, &graph.incoming)] {
            if !Arc::ptr_eq(side, &cover.outgoing) {
                require(earlier, later, side.number_among(&mut sides), true)?;
            }
        }
    }
    let mut on_ids = None;
    for constraint in &pattern.constraints {
        if let Constraint::Less(low, high) = *constraint {
            require(high, low, sides.len(), true)?;
            require(low, high, sides.len(), false)?;
            on_ids = Some(Label::IdFalls);
        }
    }
    Some((sides.into_iter().map(Label::InRow).chain(on_ids).collect(), requirements))
}

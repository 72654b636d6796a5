//! Strong components, by Tarjan's search with an explicit stack.

use crate::error::Result;
use crate::limits::Limits;
use crate::storage::Csr;

const UNSEEN: u32 = u32::MAX;

/// Components are numbered so that edges lead only to the same or a lower number.
pub(crate) struct StrongComponents {
    pub of_vertex: Vec<u32>,
    /// The length of the longest path from each component in the condensation.
    pub heights: Vec<u32>,
    /// The vertices, sorted by component.
    members: Vec<u32>,
    starts: Vec<u32>,
}

/// A vertex on the search's path.
struct Frame<'a> {
    vertex: u32,
    /// Its position on the stack of open vertices, and its low link.
    position: u32,
    lowest: u32,
    /// One more than the highest finished component that it is known to reach.
    height: u32,
    next_matrix: u32,
    edges: std::slice::Iter<'a, u32>,
}

impl StrongComponents {
    /// An upper bound, reached if one path goes through every vertex.
    pub const BYTES_PER_VERTEX: usize = 6 * size_of::<u32>() + size_of::<Frame>();

    /// The components of the union of `matrices`.
    pub fn new(vertices: usize, matrices: &[&Csr], limits: &Limits) -> Result<Self> {
        Self::beside(&[], vertices, matrices, limits)
    }

    /// The same, where one component is `known`. That comes first, so the order and the heights mean nothing.
    pub fn beside(known: &[u32], vertices: usize, matrices: &[&Csr], limits: &Limits) -> Result<Self> {
        let members = Vec::with_capacity(vertices);
        let mut found =
            Self { of_vertex: vec![UNSEEN; vertices], heights: Vec::new(), members, starts: vec![0] };
        // The vertices that are seen and in no component yet.
        let mut open = Vec::new();
        let mut positions = vec![UNSEEN; vertices];
        let mut path: Vec<Frame> = Vec::new();
        if !known.is_empty() {
            known.iter().for_each(|&vertex| positions[vertex as usize] = 0);
            found.push(known.iter().copied(), 0);
        }
        for root in 0..vertices as u32 {
            let mut entering = Some(root).filter(|&root| positions[root as usize] == UNSEEN);
            loop {
                if let Some(vertex) = entering.take() {
                    limits.check()?;
                    let position = open.len() as u32;
                    positions[vertex as usize] = position;
                    open.push(vertex);
                    path.push(Frame {
                        vertex,
                        position,
                        lowest: position,
                        height: 0,
                        next_matrix: 0,
                        edges: [].iter(),
                    });
                }
                let Some(frame) = path.last_mut() else { break };
                entering = frame.next_unseen(matrices, &positions, &found);
                if entering.is_none() {
                    let Some(Frame { position, lowest, mut height, .. }) = path.pop() else { break };
                    if lowest == position {
                        found.push(open.drain(position as usize..), height);
                        height += 1;
                    }
                    if let Some(parent) = path.last_mut() {
                        (parent.lowest, parent.height) =
                            (parent.lowest.min(lowest), parent.height.max(height));
                    }
                }
            }
        }
        Ok(found)
    }

    fn push(&mut self, members: impl Iterator<Item = u32>, height: u32) {
        let component = self.heights.len() as u32;
        self.members.extend(members.inspect(|&member| self.of_vertex[member as usize] = component));
        self.starts.push(self.members.len() as u32);
        self.heights.push(height);
    }

    #[inline(always)]
    pub fn members(&self, component: u32) -> &[u32] {
        &self.members[self.starts[component as usize] as usize..self.starts[component as usize + 1] as usize]
    }
}

impl<'a> Frame<'a> {
    /// Takes account of the neighbours that have been seen, up to the next that has not.
    fn next_unseen(
        &mut self,
        matrices: &[&'a Csr],
        positions: &[u32],
        found: &StrongComponents,
    ) -> Option<u32> {
        loop {
            for &neighbor in &mut self.edges {
                match (found.of_vertex[neighbor as usize], positions[neighbor as usize]) {
                    (_, UNSEEN) => return Some(neighbor),
                    (UNSEEN, position) => self.lowest = self.lowest.min(position),
                    (component, _) => self.height = self.height.max(found.heights[component as usize] + 1),
                }
            }
            self.edges = matrices.get(self.next_matrix as usize)?.row(self.vertex as usize).iter();
            self.next_matrix += 1;
        }
    }
}

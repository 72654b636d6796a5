//! Strong components by Kosaraju's two searches.

use super::components::named_by_least;
use crate::error::Result;
use crate::monitor::Monitor;
use crate::storage::{Csr, Graph};

/// For each vertex, the stored number of the least id in its component.
pub(super) fn least_members(graph: &Graph, monitor: &Monitor) -> Result<Vec<f64>> {
    let (_, finished) = search(graph.outgoing.csr.get()?, 0..graph.vertices() as u32, monitor)?;
    let (roots, _) = search(graph.incoming.csr.get()?, finished.into_iter().rev(), monitor)?;
    Ok(named_by_least(graph, |vertex| roots[vertex as usize]))
}

/// Goes depth first from each start. Gives the start that reached each vertex, and the order in
/// which the vertices were finished.
fn search(csr: &Csr, starts: impl Iterator<Item = u32>, monitor: &Monitor) -> Result<(Vec<u32>, Vec<u32>)> {
    const UNSEEN: u32 = u32::MAX;
    let (mut roots, mut finished, mut path) = (vec![UNSEEN; csr.rows.len()], Vec::new(), Vec::new());
    for start in starts {
        let mut next = Some(start).filter(|&start| roots[start as usize] == UNSEEN);
        loop {
            monitor.check()?;
            if let Some(vertex) = next {
                roots[vertex as usize] = start;
                path.push((vertex, csr.row(vertex as usize).iter()));
            }
            let Some((vertex, untried)) = path.last_mut() else { break };
            next = untried.find(|&&neighbor| roots[neighbor as usize] == UNSEEN).copied();
            if next.is_none() {
                finished.push(*vertex);
                path.pop();
            }
        }
    }
    Ok((roots, finished))
}

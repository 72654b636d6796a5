//! Checks communities. No one answer is right, so their modularity is held to a plain Louvain's.

use super::components::{Forest, named_by_least};
use super::edges::Edges;
use crate::error::Result;
use crate::monitor::Monitor;
use crate::storage::Graph;

/// Sound heuristics end in different local optima, which may be lower by this share and this amount.
const SLACK: (f64, f64) = (0.1, 0.02);

/// A sweep that gains less modularity is the last of its level.
const LEAST_GAIN: f64 = 1e-4;

/// The modularity that Louvain's method reaches when it moves one vertex at a time.
pub(super) fn attainable(graph: &Graph, monitor: &Monitor) -> Result<f64> {
    let mut level = Level::of(graph)?;
    loop {
        let merged = level.merged(&level.moved(monitor)?);
        if merged.strengths.len() == level.strengths.len() {
            return Ok(level.modularity());
        }
        level = merged;
    }
}

/// `labels` has the stored number of each vertex's community, or NaN.
pub(super) fn fault(
    graph: &Graph,
    labels: &[f64],
    connected: bool,
    attainable: f64,
) -> Result<Option<String>> {
    let of_vertex = |at: usize, fault| Ok(Some(format!("vertex {} {fault}", graph.ids.ids().value(at))));
    if let Some(at) = labels.iter().position(|&label| label.is_nan() || label >= graph.vertices() as f64) {
        return of_vertex(at, "has no community");
    }
    let differs = |expected: Vec<f64>| labels.iter().zip(expected).position(|(&label, own)| label != own);
    if let Some(at) = differs(named_by_least(graph, |vertex| labels[vertex as usize] as u32)) {
        return of_vertex(at, "is in a community that is not named by its least id");
    }
    if connected {
        let (csr, forest) = (graph.outgoing.csr.get()?, Forest::new(graph));
        for (vertex, &label) in labels.iter().enumerate() {
            let inside = csr.row(vertex).iter().filter(|&&neighbor| labels[neighbor as usize] == label);
            inside.for_each(|&neighbor| _ = forest.join(vertex as u32, neighbor));
        }
        if let Some(at) = differs(named_by_least(graph, |vertex| forest.root(vertex))) {
            return of_vertex(at, "is cut off from the rest of its community");
        }
    }
    let found = Level::of(graph)?.merged(&Vec::from_iter(labels.iter().map(|&it| it as u32))).modularity();
    let is_poor = found < attainable * (1.0 - SLACK.0) - SLACK.1;
    Ok(is_poor.then(|| format!("the modularity is {found:.3}, where {attainable:.3} is attainable")))
}

/// A graph whose vertices are communities.
struct Level {
    /// Each edge between two of them, both ways.
    rows: Vec<Vec<(u32, f32)>>,
    /// The weight of all the edge ends in each, those of its inner edges included.
    strengths: Vec<f64>,
}

impl Level {
    fn of(graph: &Graph) -> Result<Self> {
        let graph = graph.symmetrized()?;
        let edges = Edges::of(&graph.outgoing, true)?;
        // Modularity has no unit, and at this scale every weight fits a float.
        let unit = graph.facts.weight_range.1.max(f64::MIN_POSITIVE);
        let row = |a| {
            Vec::from_iter(edges.at(a).filter(|&(b, _)| a != b).map(|(b, w)| (b as u32, (w / unit) as f32)))
        };
        let rows = Vec::from_iter((0..graph.vertices()).map(row));
        Ok(Self { strengths: rows.iter().map(|row| weight_of(row)).collect(), rows })
    }

    fn modularity(&self) -> f64 {
        let total: f64 = self.strengths.iter().sum();
        let term = |(row, strength): (&Vec<_>, &f64)| {
            (strength - weight_of(row)) / total - (strength / total).powi(2)
        };
        if total > 0.0 { self.rows.iter().zip(&self.strengths).map(term).sum() } else { 0.0 }
    }

    /// The community of each vertex, once moving them gains next to nothing.
    fn moved(&self, monitor: &Monitor) -> Result<Vec<u32>> {
        let (total, mut volumes) = (self.strengths.iter().sum::<f64>(), self.strengths.clone());
        let (mut labels, mut ties) = (Vec::from_iter(0..self.rows.len() as u32), Ties::new(self.rows.len()));
        let mut gain = f64::INFINITY;
        while gain > LEAST_GAIN {
            gain = 0.0;
            for (vertex, (row, strength)) in self.rows.iter().zip(&self.strengths).enumerate() {
                monitor.check()?;
                let own = labels[vertex];
                volumes[own as usize] -= strength;
                ties.add(own, 0.0);
                row.iter().for_each(|&(neighbor, weight)| ties.add(labels[neighbor as usize], weight));
                let worth = |(label, tie): (u32, f32)| {
                    (label, f64::from(tie) - strength * volumes[label as usize] / total)
                };
                let choices = Vec::from_iter(ties.take().map(worth));
                let best = choices.iter().fold(choices[0], |best, &it| if it.1 > best.1 { it } else { best });
                gain += 2.0 * (best.1 - choices[0].1) / total;
                labels[vertex] = best.0;
                volumes[best.0 as usize] += strength;
            }
        }
        Ok(labels)
    }

    fn merged(&self, labels: &[u32]) -> Self {
        let mut order = Vec::from_iter(0..labels.len());
        order.sort_by_key(|&vertex| labels[vertex]);
        let groups = Vec::from_iter(order.chunk_by(|&a, &b| labels[a] == labels[b]));
        let mut numbers = vec![0; labels.len()];
        for (number, group) in (0..).zip(&groups) {
            group.iter().for_each(|&vertex| numbers[vertex] = number);
        }
        let mut ties = Ties::new(groups.len());
        let row = |(number, group): (u32, &&[usize])| {
            let edges = group.iter().flat_map(|&vertex| &self.rows[vertex]);
            edges.for_each(|&(neighbor, weight)| ties.add(numbers[neighbor as usize], weight));
            ties.take().filter(|&(other, _)| other != number).collect()
        };
        let strength = |group: &&[usize]| group.iter().map(|&vertex| self.strengths[vertex]).sum::<f64>();
        Self { rows: (0..).zip(&groups).map(row).collect(), strengths: groups.iter().map(strength).collect() }
    }
}

fn weight_of(row: &[(u32, f32)]) -> f64 {
    row.iter().map(|&(_, weight)| f64::from(weight)).sum()
}

/// The total weight towards each community that has been met.
struct Ties {
    weights: Vec<Option<f64>>,
    met: Vec<u32>,
}

impl Ties {
    fn new(communities: usize) -> Self {
        Self { weights: vec![None; communities], met: Vec::new() }
    }

    fn add(&mut self, community: u32, weight: f32) {
        *self.weights[community as usize].get_or_insert_with(|| {
            self.met.push(community);
            0.0
        }) += f64::from(weight);
    }

    /// In the order of meeting. Reading them all empties it.
    fn take(&mut self) -> impl Iterator<Item = (u32, f32)> {
        self.met.drain(..).map(|it| (it, self.weights[it as usize].take().unwrap_or_default() as f32))
    }
}

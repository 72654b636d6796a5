//! From each worker's share of the input to its rows, and to the facts of the whole graph.
//!
//! A sample of what the workers have read decides who owns which ids. They then send each edge to the owner of its
//! source, and to that of its target too unless the graph turns out to be symmetric.

use serde::{Deserialize, Serialize};

use super::checksum::{Checksums, EdgeHasher};
use super::shuffle::Shuffle;
use crate::cluster::local_graph::LocalGraph;
use crate::cluster::net::Mesh;
use crate::cluster::ranges::Ranges;
use crate::cluster::wire::{GraphSummary, PackedRows};
use crate::error::Result;
use crate::formats::GraphShare;
use crate::monitor::Monitor;
use crate::storage::graph::{Built, Duplicates, EdgeBlock, EdgeCounts, EdgeList, GraphBuilder, Profile};
use crate::storage::{Batch, Column, Facts, Graph, Strings, Type};

const WEIGHT_TYPES: [Type; 4] = [Type::Int, Type::Long, Type::Float, Type::Double];

/// What a worker tells the others of its outgoing rows.
#[derive(Serialize, Deserialize)]
struct RowCounts {
    entries: u64,
    tally: EdgeCounts,
    profile: Profile,
    has_repeats: bool,
    holds_weights: Vec<bool>,
    /// Its vertices that were in the vertex list.
    listed: usize,
    /// Of its share of the input's rows, if they may list each undirected edge from both its ends.
    input: Checksums,
}

/// All workers must call this.
pub(super) fn build(
    mesh: &Mesh,
    mut share: GraphShare,
    seed: u64,
    monitor: &Monitor,
) -> Result<(LocalGraph, GraphSummary)> {
    agree_on_ids(mesh, &mut share)?;
    let ranges = sample_ranges(mesh, &share.edges)?;
    let GraphShare { edges, listed, mut reading, duplicates, workspace } = share;
    let (directed, has_list) = (reading.provenance.directed, listed.is_some());
    let may_be_mirrored = !directed && duplicates == Duplicates::Count && !reading.provenance.weighted;

    let mut builder = GraphBuilder::new(workspace.clone(), false, duplicates);
    if let Some(ids) = listed {
        Shuffle::new(mesh, &ranges, &ids, Profile::EMPTY).vertices(&mut builder)?;
    }
    let listed = builder.vertices();
    let input = send_share(mesh, &ranges, edges, !directed, may_be_mirrored.then_some(seed), &mut builder)?;
    let Built { graph: outgoing, tally, .. } = builder.finish(None)?;
    let (blocks, profile) = outgoing.edge_blocks()?;
    let all = mesh.all_gather(RowCounts {
        entries: outgoing.facts.entries,
        tally,
        profile,
        has_repeats: !outgoing.repeats.is_none(),
        holds_weights: WEIGHT_TYPES.iter().map(|ty| outgoing.holds_weights_as(ty)).collect::<Result<_>>()?,
        listed,
        input,
    })?;
    let (mut tally, entries) = (EdgeCounts::default(), all.iter().map(|it| it.entries).sum());
    all.iter().for_each(|it| tally.add(it.tally));
    let profile = merged(all.iter().filter(|it| it.entries > 0).map(|it| it.profile));
    let checksums =
        total(mesh.all_gather(EdgeHasher::new(outgoing.ids.ids(), profile, seed).sum_all(blocks)?)?);

    let incoming = match checksums.are_symmetric() {
        true => None,
        false => Some(transpose(
            mesh,
            &ranges,
            &outgoing,
            profile,
            GraphBuilder::new(workspace, false, Duplicates::Keep),
        )?),
    };
    let longest = [&outgoing].into_iter().chain(&incoming).map(|side| side.facts.max_degree).max();
    let facts = Facts {
        symmetric: incoming.is_none(),
        ..Facts::of_rows(
            entries,
            tally,
            profile,
            mesh.all_gather(longest)?.into_iter().flatten().max().unwrap_or(0),
        )
    };
    let graph = LocalGraph::from_rows(mesh, ranges, facts.clone(), &outgoing, incoming.as_ref())?;

    let vertices = graph.owned().numbers.vertices();
    let is_mirrored = may_be_mirrored
        && total(all.iter().map(|it| it.input)).are_symmetric()
        && tally.has_each_edge_twice();
    let had_repeats = !is_mirrored && all.iter().any(|it| it.has_repeats);
    if has_list {
        monitor.note_unlisted(vertices - all.iter().map(|it| it.listed).sum::<usize>());
    }
    monitor.note_merged(reading.provenance.record(tally, duplicates), duplicates, had_repeats);
    let holds = |&(at, _): &(usize, Type)| all.iter().all(|it| it.holds_weights.get(at) == Some(&true));
    let summary = GraphSummary {
        reading,
        facts,
        vertices,
        id_type: graph.ranges.ty.clone(),
        extremes: graph.ranges.bounds().cloned(),
        weight_types: WEIGHT_TYPES.into_iter().enumerate().filter(holds).map(|(_, ty)| ty).collect(),
        had_repeats,
        checksum: checksums.forward,
    };
    Ok((graph, summary))
}

/// Once any id is text, integers stand for their spelling.
fn agree_on_ids(mesh: &Mesh, share: &mut GraphShare) -> Result<()> {
    let columns = Vec::from_iter([&mut share.edges.ids].into_iter().chain(&mut share.listed));
    let has_text = mesh.all_gather(columns.iter().any(|ids| ids.ty() == Type::String))?.contains(&true);
    for column in columns.into_iter().filter(|_| has_text) {
        if let Column::Long(ids) = column {
            *column = Column::String(Strings::spelling(ids));
        }
    }
    Ok(())
}

/// Each worker adds to the sample in proportion to the edges that it has read.
fn sample_ranges(mesh: &Mesh, EdgeList { ids, len, sample, .. }: &EdgeList) -> Result<Ranges> {
    const MOST_EDGES: u64 = 1 << 12;
    let most = mesh.all_gather(*len)?.into_iter().max().unwrap_or(0);
    let count = sample.len().min((len * MOST_EDGES).div_ceil(most.max(1)) as usize);
    let ends = Vec::from_iter((0..count).flat_map(|at| <[u32; 2]>::from(sample[at * sample.len() / count])));
    let all = mesh.all_gather(PackedRows::of(&Batch::new(vec![ids.take(&ends)])))?;
    Ranges::from_sample(&PackedRows::unpack_all(all, &[ids.ty()])?.columns[0], mesh.nodes)
}

/// Sends the edges to the owners of their sources, and gives their checksums if there is a `seed`.
fn send_share(
    mesh: &Mesh,
    ranges: &Ranges,
    EdgeList { ids, blocks, profile, .. }: EdgeList,
    both_ways: bool,
    seed: Option<u64>,
    builder: &mut GraphBuilder,
) -> Result<Checksums> {
    let profile = merged(mesh.all_gather(profile)?);
    let (hasher, mut sums) = (seed.map(|seed| EdgeHasher::new(&ids, profile, seed)), Checksums::default());
    let mut add = |block: &EdgeBlock| hasher.iter().for_each(|hasher| sums = sums.plus(hasher.sum(block)));
    let blocks = blocks.into_iter().map(|block| block().inspect(&mut add));
    Shuffle::new(mesh, ranges, &ids, profile).edges(blocks, both_ways, builder)?;
    Ok(sums)
}

/// The edges into this worker's vertices, reversed. Their repeats have been merged already.
fn transpose(
    mesh: &Mesh,
    ranges: &Ranges,
    outgoing: &Graph,
    profile: Profile,
    mut builder: GraphBuilder,
) -> Result<Graph> {
    let blocks = outgoing.edge_blocks()?.0.into_iter().map(|block| block().map(EdgeBlock::reversed));
    Shuffle::new(mesh, ranges, outgoing.ids.ids(), profile).edges(blocks, false, &mut builder)?;
    Ok(builder.finish(None)?.graph)
}

fn merged(profiles: impl IntoIterator<Item = Profile>) -> Profile {
    profiles.into_iter().fold(Profile::EMPTY, Profile::merge)
}

fn total(sums: impl IntoIterator<Item = Checksums>) -> Checksums {
    sums.into_iter().fold(Checksums::default(), Checksums::plus)
}

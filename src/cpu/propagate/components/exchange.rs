//! Joins the machines' forests in four rounds, however long the paths.
//!
//! The giant component is the tree of vertex 0, which every machine has, and its members are told by bitmaps.
//! The few other trees that reach a mirror are joined on all machines alike.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::super::arrays::{WORDS_PER_TASK, shared, unshared};
use super::{Components, SAMPLED_CHUNKS};
use crate::cpu::forest::Forest;
use crate::error::Result;
use crate::kernel::propagate::{Exchange, Job, LevelSize, Message, Status, VertexSet};
use crate::kernel::{Done, Kernels, Ran};
use crate::storage::{Bitmap, sorted_set};

/// The components of one machine's vertices.
pub(crate) struct Groups {
    /// The component of each own vertex, in order. Each is less than `shared` plus the number of those.
    pub of_own: Vec<u32>,
    /// So many components may span machines. They come first, and have the same numbers on all.
    pub shared: usize,
}

impl Kernels {
    /// For a job whose method is union-find, and whose filter cannot fail. It reads no seeds.
    pub fn shared_components(&self, job: Job, peers: &dyn Exchange) -> Result<Ran<Groups>> {
        self.on_cpu(|cpu| {
            Ok(Done { value: Components::start(cpu, job)?.grouped(peers)?, method: job.method.name() })
        })
    }
}

impl Components<'_> {
    fn grouped(mut self, peers: &dyn Exchange) -> Result<Groups> {
        if self.is_filtered {
            self.for_chunks(1, &|chunk, scratch| self.link_first_filtered(chunk, scratch))?;
        }
        self.for_chunks(SAMPLED_CHUNKS, &|chunk, scratch| self.link_sample(chunk, scratch))?;
        self.share_giant(peers)?;
        self.for_chunks(1, &|chunk, scratch| {
            self.link_outside(0, chunk, scratch);
            scratch.outsiders.clear();
        })?;
        let known_giants = self.share_giant(peers)?;

        let mut roots = unshared(std::mem::take(&mut self.parents));
        let has_links = flatten(&mut roots);
        let to_report = has_links.iter().zip(&known_giants.words[..]).zip(&peers.own().words[..]);
        let mirrors =
            VertexSet::Bitmap(to_report.map(|((linked, known), own)| linked & !known & !own).collect());
        let links = links_between_trees(peers, &roots, mirrors.into_list())?;
        Ok(group(roots, &links, peers))
    }

    /// Links the mirrors that their owners have in the giant component. Gives those, and the own vertices in it.
    fn share_giant(&self, peers: &dyn Exchange) -> Result<Bitmap> {
        let forest = self.forest();
        let members = |(index, &own): (usize, &u64)| {
            let is_member = |bit: u32| forest.root(index as u32 * u64::BITS + bit) == 0;
            Bitmap::ones(own).fold(0, |members, bit| members | u64::from(is_member(bit)) << bit)
        };
        let own =
            peers.own().words.par_iter().enumerate().with_min_len(WORDS_PER_TASK).map(members).collect();
        let giants = match peers.to_mirrors(VertexSet::Bitmap(own), LevelSize::default())?.0 {
            VertexSet::Bitmap(words) => Bitmap { words: words.into() },
            VertexSet::Listed(vertices) => Bitmap::of(self.parents.len(), vertices),
        };
        let words =
            giants.words.par_iter().zip(&peers.own().words[..]).enumerate().with_min_len(WORDS_PER_TASK);
        words.for_each(|(index, (giants, own))| {
            for mirror in Bitmap::ones(giants & !own).map(|bit| index as u32 * u64::BITS + bit) {
                if forest.parent(mirror) != 0 {
                    forest.link(0, mirror);
                }
            }
        });
        Ok(giants)
    }
}

/// Points each vertex at its root, and gives the words of a bitmap of those that are not alone in their trees.
fn flatten(parents: &mut [u32]) -> Vec<u64> {
    let mut has_links = vec![0u64; parents.len().div_ceil(64)];
    for vertex in 0..parents.len() {
        let root = parents[parents[vertex] as usize] as usize;
        parents[vertex] = root as u32;
        has_links[vertex / 64] |= u64::from(root != vertex) << (vertex % 64);
        if root != 0 && root != vertex {
            has_links[root / 64] |= 1 << (root % 64);
        }
    }
    has_links
}

/// The numbers of the roots of all machines' trees that have a vertex in common, in pairs.
fn links_between_trees(peers: &dyn Exchange, roots: &[u32], mirrors: Vec<u32>) -> Result<Vec<[u32; 2]>> {
    let root_numbers = |vertices: &[u32]| {
        peers.numbers(&Vec::from_iter(vertices.iter().map(|&vertex| roots[vertex as usize])))
    };
    let message = |(&target, root): (&u32, u32)| Message { key: root.into(), target, source: 0 };
    let messages = mirrors.iter().zip(root_numbers(&mirrors)).map(message).collect();
    let (messages, _) = peers.send_to_owners(messages, Status::default())?;
    let own_roots = root_numbers(&Vec::from_iter(messages.iter().map(|message| message.target)));
    peers.all_pairs(sorted_set(
        messages.iter().zip(own_roots).map(|(message, root)| [message.key as u32, root]),
    ))
}

/// Numbers the components, in the memory of the `roots`.
fn group(mut roots: Vec<u32>, links: &[[u32; 2]], peers: &dyn Exchange) -> Groups {
    let trees = sorted_set(links.as_flattened().iter().copied().chain([0]));
    let joined: Vec<AtomicU32> = shared(Vec::from_iter(0..trees.len() as u32));
    for link in links {
        let [a, b] = link.map(|number| trees.partition_point(|&tree| tree < number) as u32);
        Forest(&joined).link(a, b);
    }
    let mut shared = 0;
    for (slot, tree) in joined.iter().zip(0..) {
        let parent = slot.load(Relaxed);
        slot.store(if parent == tree { shared } else { joined[parent as usize].load(Relaxed) }, Relaxed);
        shared += u32::from(parent == tree);
    }
    let here =
        trees.iter().zip(unshared(joined)).filter_map(|(&tree, group)| Some((peers.vertex(tree)?, group)));
    let (mut here, own, mut next) = (here.peekable(), peers.own(), shared);
    for vertex in 0..roots.len() {
        let (root, named) = (roots[vertex] as usize, here.next_if(|(tree, _)| *tree as usize == vertex));
        roots[vertex] = if root == vertex { named.map_or(next, |(_, group)| group) } else { roots[root] };
        next += u32::from(own.contains(vertex));
    }
    let mut kept = 0;
    for vertex in 0..roots.len() {
        roots[kept] = roots[vertex];
        kept += usize::from(own.contains(vertex));
    }
    roots.truncate(kept);
    roots.shrink_to_fit();
    Groups { of_own: roots, shared: shared as usize }
}

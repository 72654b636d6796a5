//! Joins the machines' forests in four rounds, however long the paths.
//!
//! The giant component is the tree of vertex 0, which every machine has, and its members are told by bitmaps.
//! The few other trees that reach a mirror are joined on all machines alike.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::super::arrays::{WORDS_PER_TASK, shared, unshared};
use super::{Components, SAMPLED_CHUNKS};
use crate::cpu::forest::Forest;
use crate::error::Result;
use crate::kernel::propagate::{Exchange, Job, LevelSize, Message, Status, VertexSet};
use crate::kernel::{Done, Kernels, Ran};
use crate::storage::{Bitmap, sorted_set};

const WORD: usize = u64::BITS as usize;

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
    fn grouped(self, peers: &dyn Exchange) -> Result<Groups> {
        if self.is_filtered {
            self.for_chunks(1, &|chunk, scratch| self.link_first_filtered(chunk, scratch))?;
        }
        self.for_chunks(SAMPLED_CHUNKS, &|chunk, scratch| self.link_sample(chunk, scratch))?;
        let sampled = self.share_giant(peers, &vec![0; peers.own().words.len()])?;
        self.for_chunks(1, &|chunk, scratch| {
            self.link_outside(0, chunk, scratch);
            scratch.outsiders.clear();
        })?;
        let giants = self.share_giant(peers, &sampled)?;

        let outsiders = self.linked_outsiders(&giants, peers.own());
        let (own, mirrors): (Vec<_>, Vec<_>) =
            outsiders.into_iter().partition(|it| peers.own().contains(it.0 as usize));
        let trees = Trees::joined(&self.links_between_trees(peers, &mirrors)?);
        Ok(trees.groups(&giants, &own, peers))
    }

    /// Those of the `vertices` in one word of a bitmap that may be linked to another.
    fn with_edges(&self, index: usize, vertices: u64, own: u64) -> u64 {
        let word = index * WORD..self.parents.len().min((index + 1) * WORD);
        if self.views.iter().all(|view| view.has_no_edges(&word)) { vertices & !own } else { vertices }
    }

    /// Links the mirrors that their owners have in the giant component. Adds those, and the own vertices in it, to
    /// the words of a bitmap. A member that is missed only leaves more to join later.
    fn share_giant(&self, peers: &dyn Exchange, known: &[u64]) -> Result<Vec<u64>> {
        let (forest, own) = (self.forest(), &peers.own().words[..]);
        let words = || (0..own.len()).into_par_iter().with_min_len(WORDS_PER_TASK);
        let members = |index: usize| {
            let unknown = self.with_edges(index, own[index] & !known[index], own[index]);
            let is_member = |bit: u32| forest.parent(forest.halve_path((index * WORD) as u32 + bit)) == 0;
            Bitmap::ones(unknown).fold(0, |members, bit| members | u64::from(is_member(bit)) << bit)
        };
        let mut found = match peers
            .to_mirrors(VertexSet::Bitmap(words().map(members).collect()), LevelSize::default())?
            .0
        {
            VertexSet::Bitmap(words) => words,
            VertexSet::Listed(vertices) => Bitmap::of(self.parents.len(), vertices).words.to_vec(),
        };
        // Most are roots, which need no atomic update while nothing else is being linked.
        let attach_roots = |index: usize| {
            let is_left = |&mirror: &u32| {
                let parent = forest.parent(mirror);
                self.parents[mirror as usize].store(if parent == mirror { 0 } else { parent }, Relaxed);
                parent != mirror
            };
            vertices_of(index, found[index] & !own[index]).filter(is_left)
        };
        let left: Vec<u32> = words().flat_map_iter(attach_roots).collect();
        left.into_par_iter().with_min_len(WORDS_PER_TASK).for_each(|mirror| forest.link(0, mirror));
        found.iter_mut().zip(known).for_each(|(found, known)| *found |= known);
        Ok(found)
    }

    /// The vertices that are not among the `giants` and not alone in their trees, ascending, each with its root.
    fn linked_outsiders(&self, giants: &[u64], own: &Bitmap) -> Vec<(u32, u32)> {
        let (forest, vertices) = (self.forest(), self.parents.len());
        let rooted = |index: usize| {
            let outside = self.with_edges(index, !giants[index], own.words[index]);
            vertices_of(index, outside)
                .filter(move |&it| (it as usize) < vertices)
                .map(move |it| (it, forest.root(it)))
        };
        let mut rooted: Vec<_> =
            (0..giants.len()).into_par_iter().with_min_len(WORDS_PER_TASK).flat_map_iter(rooted).collect();
        let roots = Bitmap::of(
            vertices,
            rooted.iter().filter(|(vertex, root)| vertex != root).map(|(_, root)| *root),
        );
        rooted.retain(|&(_, root)| roots.contains(root as usize));
        rooted
    }

    /// The numbers of the roots of all machines' trees that have a vertex in common, in pairs.
    fn links_between_trees(&self, peers: &dyn Exchange, mirrors: &[(u32, u32)]) -> Result<Vec<[u32; 2]>> {
        let roots = peers.numbers(&Vec::from_iter(mirrors.iter().map(|(_, root)| *root)));
        let message =
            |(&(target, _), root): (&(u32, u32), u32)| Message { key: root.into(), target, source: 0 };
        let (messages, _) =
            peers.send_to_owners(mirrors.iter().zip(roots).map(message).collect(), Status::default())?;
        let roots = peers.numbers(&Vec::from_iter(messages.iter().map(|it| self.forest().root(it.target))));
        peers.all_pairs(sorted_set(
            messages.iter().zip(roots).map(|(message, root)| [message.key as u32, root]),
        ))
    }
}

fn vertices_of(index: usize, word: u64) -> impl Iterator<Item = u32> {
    Bitmap::ones(word).map(move |bit| (index * WORD) as u32 + bit)
}

/// The trees that span machines: the number of each root, ascending, and its component.
struct Trees {
    roots: Vec<u32>,
    components: Vec<u32>,
    count: u32,
}

impl Trees {
    fn joined(links: &[[u32; 2]]) -> Self {
        let roots = sorted_set(links.as_flattened().iter().copied().chain([0]));
        let parents = shared(Vec::from_iter(0..roots.len() as u32));
        for link in links {
            let [a, b] = link.map(|number| roots.partition_point(|&root| root < number) as u32);
            Forest(&parents).link(a, b);
        }
        let (mut components, mut count) = (unshared(parents), 0);
        for tree in 0..components.len() {
            let is_first = components[tree] as usize == tree;
            components[tree] = if is_first { count } else { components[components[tree] as usize] };
            count += u32::from(is_first);
        }
        Self { roots, components, count }
    }

    /// Any other tree's root is an own vertex, whose place among those names it.
    fn groups(&self, giants: &[u64], outsiders: &[(u32, u32)], peers: &dyn Exchange) -> Groups {
        let own = peers.own();
        let (mut of_own, mut places) = (Vec::with_capacity(own.count()), Vec::with_capacity(giants.len()));
        for (&own, &giants) in own.words.iter().zip(giants) {
            places.push(of_own.len() as u32);
            let groups = Bitmap::ones(own).zip(self.count + of_own.len() as u32..);
            of_own.extend(groups.map(|(bit, alone)| if giants >> bit & 1 == 1 { 0 } else { alone }));
        }
        let place = |vertex: u32| {
            let (index, bit) = (vertex as usize / WORD, vertex as usize % WORD);
            places[index] + (own.words[index] & !(u64::MAX << bit)).count_ones()
        };
        let roots = peers.numbers(&Vec::from_iter(outsiders.iter().map(|(_, root)| *root)));
        for (&(vertex, root), number) in outsiders.iter().zip(roots) {
            let named = self.roots.binary_search(&number).map(|tree| self.components[tree]);
            of_own[place(vertex) as usize] = named.unwrap_or_else(|_| self.count + place(root));
        }
        // A vertex that is alone here may be linked to on another machine.
        for (&root, &component) in self.roots.iter().zip(&self.components) {
            if let Some(vertex) = peers.vertex(root).filter(|&vertex| own.contains(vertex as usize)) {
                of_own[place(vertex) as usize] = component;
            }
        }
        Groups { of_own, shared: self.count as usize }
    }
}

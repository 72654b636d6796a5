//! A propagation's collective operations, as rounds of messages on the mesh.

use serde::{Deserialize, Serialize};

use crate::cluster::net::Mesh;
use crate::cluster::shard::{Mirrors, Numbering, WORD, add_bits, deposit_bits, extract_bits, read_bits};
use crate::cluster::wire::malformed;
use crate::error::Result;
use crate::kernel::Vertices;
use crate::kernel::propagate::{Exchange, Findings, LevelSize, Message, Status, VertexSet};
use crate::storage::{Bitmap, Buffer, Column, sorted_set};

/// The vertices that a bitmap has in the room of one that is listed.
const BITS_PER_LISTED: usize = u32::BITS as usize;

pub(super) struct MeshExchange<'a> {
    mesh: &'a Mesh,
    mirrors: &'a Mirrors,
    numbering: &'a Numbering,
    exports: &'a [Buffer<u64>],
}

/// Some of the vertices that one worker owns and another mirrors.
#[derive(Serialize, Deserialize)]
enum Cut {
    Numbers(Buffer<u32>),
    /// A bit for each of those vertices.
    Marked(Buffer<u64>),
}

impl<'a> MeshExchange<'a> {
    /// All workers must call this.
    pub fn new(mesh: &'a Mesh, mirrors: &'a Mirrors) -> Result<Self> {
        Ok(Self { mesh, mirrors, numbering: &mirrors.numbering, exports: mirrors.exports(mesh)? })
    }

    /// The set as a list if that is the smaller form, and otherwise as a bitmap.
    fn compact(&self, set: VertexSet) -> VertexSet {
        let is_sparse = set.len() * BITS_PER_LISTED <= self.numbering.len();
        match set {
            VertexSet::Listed(vertices) if !is_sparse => {
                VertexSet::Bitmap(Bitmap::of(self.numbering.len(), vertices).words.to_vec())
            }
            set if is_sparse => VertexSet::Listed(set.into_list()),
            set => set,
        }
    }

    /// For each worker, those of the `vertices` that it is to hear of, given its index and their owner and code.
    fn lists(&self, vertices: &[u32], is_for: impl Fn(usize, (usize, usize)) -> bool) -> Vec<Buffer<u32>> {
        let mut lists = vec![Vec::new(); self.mesh.nodes];
        for number in self.numbers(vertices) {
            let place = self.numbering.numbers.place(number);
            let told = lists.iter_mut().enumerate().filter(|(peer, _)| is_for(*peer, place));
            told.for_each(|(_, list)| list.push(number));
        }
        lists.into_iter().map(Buffer::from).collect()
    }

    fn is_exported(&self, peer: usize, code: usize) -> bool {
        self.exports[peer][code / WORD] >> (code % WORD) & 1 == 1
    }

    /// The union of the workers' cuts. `mark` adds one's bits to a bitmap of the local vertices.
    fn unite(&self, cuts: Vec<Cut>, mark: impl Fn(usize, &[u64], &mut [u64])) -> Result<VertexSet> {
        let (mut listed, mut words) = (Vec::new(), Vec::new());
        for (peer, cut) in cuts.into_iter().enumerate() {
            match cut {
                Cut::Numbers(numbers) => {
                    for &number in &*numbers {
                        listed.push(self.local(number)?);
                    }
                }
                Cut::Marked(bits) => {
                    words.resize(self.own().words.len(), 0);
                    mark(peer, &bits, &mut words);
                }
            }
        }
        if words.is_empty() {
            return Ok(VertexSet::Listed(sorted_set(listed)));
        }
        listed.into_iter().for_each(|vertex| add_bits(&mut words, vertex as usize, 1));
        Ok(VertexSet::Bitmap(words))
    }

    fn local(&self, number: u32) -> Result<u32> {
        self.numbering.vertex(number).ok_or_else(malformed)
    }
}

/// Runs of bits, each with its length, end to end.
fn marked(runs: impl ExactSizeIterator<Item = (u64, usize)>) -> Cut {
    let (mut words, mut end) = (vec![0; runs.len()], 0);
    for (bits, len) in runs {
        add_bits(&mut words, end, bits);
        end += len;
    }
    words.truncate(end.div_ceil(WORD));
    Cut::Marked(words.into())
}

/// Gives the next run of a [`Cut::Marked`], for its length.
fn run_reader(words: &[u64]) -> impl FnMut(usize) -> u64 {
    let mut end = 0;
    move |len| {
        end += len;
        read_bits(words, end - len, len)
    }
}

impl Exchange for MeshExchange<'_> {
    fn own(&self) -> &Bitmap {
        &self.numbering.own
    }

    fn vertices(&self) -> usize {
        self.numbering.numbers.vertices()
    }

    fn numbers(&self, vertices: &[u32]) -> Vec<u32> {
        self.numbering.expect_lookups(vertices.len());
        vertices.iter().map(|&vertex| self.numbering.number(vertex)).collect()
    }

    fn vertex(&self, number: u32) -> Option<u32> {
        self.numbering.vertex(number)
    }

    fn all_finish(&self, has_finished: Result<bool>) -> Result<bool> {
        self.mesh.all_finish(has_finished)
    }

    fn all_gather(&self, answer: u64) -> Result<Vec<u64>> {
        self.mesh.all_gather(answer)
    }

    fn all_findings(&self, own: Findings) -> Result<Vec<Findings>> {
        self.mesh.all_gather(own)
    }

    fn all_pairs(&self, own: Vec<[u32; 2]>) -> Result<Vec<[u32; 2]>> {
        Ok(self.mesh.all_gather(Buffer::from(own))?.iter().flat_map(|pairs| pairs.iter().copied()).collect())
    }

    fn send_to_owners(&self, mut messages: Vec<Message>, status: Status) -> Result<(Vec<Message>, Status)> {
        let (numbering, share) = (self.numbering, messages.len() / (self.mesh.nodes - 1).max(1));
        let mut outgoing = Vec::from_iter((0..self.mesh.nodes).map(|_| Vec::with_capacity(share)));
        numbering.expect_lookups(messages.len());
        // A pass of its own lets the cache misses overlap.
        for Message { target, source, .. } in &mut messages {
            (*target, *source) =
                (numbering.number(*target), if *source == 0 { 0 } else { numbering.number(*source) });
        }
        messages
            .into_iter()
            .for_each(|message| outgoing[numbering.numbers.place(message.target).0].push(message));
        let arrived = self
            .mesh
            .all_to_all(outgoing.into_iter().map(|messages| (Buffer::from(messages), status)).collect())?;
        let mut messages = Vec::from_iter(arrived.iter().map(|(messages, _)| &messages[..])).concat();
        for Message { target, source, .. } in &mut messages {
            (*target, *source) = (self.local(*target)?, self.local(*source)?);
        }
        let least =
            |part: fn(&Status) -> Option<u64>| arrived.iter().filter_map(|(_, theirs)| part(theirs)).min();
        let edges = arrived.iter().map(|(_, theirs)| theirs.edges).fold(0, u64::saturating_add);
        Ok((
            messages,
            Status { bucket: least(|theirs| theirs.bucket), bound: least(|theirs| theirs.bound), edges },
        ))
    }

    fn to_owners(&self, found: VertexSet) -> Result<VertexSet> {
        let numbering = self.numbering;
        let cuts = match self.compact(found) {
            VertexSet::Listed(vertices) => self
                .lists(&vertices, |peer, (owner, _)| peer == owner)
                .into_iter()
                .map(Cut::Numbers)
                .collect(),
            VertexSet::Bitmap(words) => (0..self.mesh.nodes)
                .map(|owner| marked(numbering.runs(owner).map(|run| (run.bits(&words), run.len()))))
                .collect(),
        };
        self.unite(self.mesh.all_to_all(cuts)?, |peer, bits, words| {
            let mut next = run_reader(bits);
            for (own, &exported) in numbering.runs(numbering.node).zip(&*self.exports[peer]) {
                add_bits(words, own.first, deposit_bits(next(exported.count_ones() as usize), exported));
            }
        })
    }

    fn to_mirrors(&self, own: VertexSet, size: LevelSize) -> Result<(VertexSet, LevelSize)> {
        let numbering = self.numbering;
        let cuts: Vec<Cut> = match self.compact(own) {
            VertexSet::Listed(vertices) => {
                let lists = self.lists(&vertices, |peer, (_, code)| self.is_exported(peer, code));
                lists.into_iter().map(Cut::Numbers).collect()
            }
            VertexSet::Bitmap(words) => {
                let codes = Vec::from_iter(numbering.runs(numbering.node).map(|run| run.bits(&words)));
                let run = |(&bits, &exported): (&u64, &u64)| {
                    (extract_bits(bits, exported), exported.count_ones() as usize)
                };
                self.exports.iter().map(|exported| marked(codes.iter().zip(&**exported).map(run))).collect()
            }
        };
        let (cuts, sizes): (Vec<Cut>, Vec<LevelSize>) =
            self.mesh.all_to_all(cuts.into_iter().map(|cut| (cut, size)).collect())?.into_iter().unzip();
        let level = self.unite(cuts, |owner, bits, words| {
            let mut next = run_reader(bits);
            numbering.runs(owner).for_each(|run| add_bits(words, run.first, next(run.len())));
        })?;
        let total = |part: fn(&LevelSize) -> u64| sizes.iter().map(part).fold(0, u64::saturating_add);
        Ok((level, LevelSize { vertices: total(|size| size.vertices), edges: total(|size| size.edges) }))
    }

    fn announce(&self, found: &[u32]) -> Result<(Vec<u32>, u64)> {
        // Only a vertex's owner knows who mirrors it.
        let here = self.mesh.index;
        let lists = self.lists(found, |peer, (owner, code)| {
            peer != here && (owner != here || self.is_exported(peer, code))
        });
        let arrived =
            self.mesh.all_to_all(lists.into_iter().map(|list| (list, found.len() as u64)).collect())?;
        let theirs = arrived.iter().flat_map(|(numbers, _)| numbers.iter().filter_map(|&it| self.vertex(it)));
        Ok((theirs.collect(), arrived.iter().map(|(_, found)| *found).fold(0, u64::saturating_add)))
    }

    fn owners_entries(&self, array: &[u32]) -> Result<Buffer<u32>> {
        let own =
            Column::Int(self.numbering.own_vertices().map(|vertex| array[vertex as usize] as i32).collect());
        let local = self.mirrors.mirrored(
            self.mesh,
            &Vertices::of_all(&self.mirrors.own_ids, own),
            &self.mirrors.anonymous,
        )?;
        match local.columns[0].slice(0..array.len())? {
            Column::Int(entries) => entries.regroup().ok_or_else(malformed),
            _ => Err(malformed()),
        }
    }
}

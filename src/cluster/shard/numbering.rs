//! The three names of a vertex on a cluster.
//!
//! Its *code* is its place among its owner's vertices, hubs first. Its *number* is the same on all workers,
//! and interleaves their codes a word of a bitmap at a time, so hubs still come first. A worker's matrix has
//! only its own vertices and their neighbours, the *mirrors*. Those are *local*, and in the order of their numbers.

use std::ops::Range;
use std::sync::OnceLock;

use super::bits::{WORD, add_bits, low_bits, read_bits};
use crate::cluster::wire::malformed;
use crate::error::Result;
use crate::storage::graph::check_vertex_count;
use crate::storage::{Bitmap, large_vec};

/// The numbers of all vertices, given how many each worker owns.
#[derive(Clone, PartialEq)]
pub(in crate::cluster) struct Numbers {
    pub counts: Vec<u32>,
}

/// Which numbers are local to one worker.
pub(in crate::cluster) struct Numbering {
    pub numbers: Numbers,
    pub node: usize,
    /// A bit for each number.
    members: Vec<u64>,
    /// For each word of those and for the end, how many members come before it.
    before: Vec<u32>,
    /// All numbers below this are local, so they need no translation. Most edges lead to those hubs.
    unbroken: u32,
    /// The local vertices that are not mirrors.
    pub own: Bitmap,
    listed: OnceLock<Vec<u32>>,
}

/// The local vertices among one word of a worker's codes.
#[derive(Clone, Copy)]
pub(in crate::cluster) struct Run {
    pub codes: u64,
    /// The local vertex of the first. The others follow it.
    pub first: usize,
}

impl Numbers {
    pub fn new(counts: Vec<u32>) -> Result<Self> {
        let numbers = Self { counts };
        check_vertex_count((numbers.words_each() * numbers.nodes() * WORD) as u64)?;
        Ok(numbers)
    }

    pub fn nodes(&self) -> usize {
        self.counts.len()
    }

    pub fn vertices(&self) -> usize {
        self.counts.iter().map(|&count| count as usize).sum()
    }

    /// The words that hold the codes of any one worker.
    pub fn words_each(&self) -> usize {
        self.counts.iter().map(|&count| (count as usize).div_ceil(WORD)).max().unwrap_or(0)
    }

    #[inline(always)]
    pub fn number(&self, node: usize, code: u32) -> u32 {
        ((code as usize / WORD * self.nodes() + node) * WORD) as u32 + code % WORD as u32
    }

    /// The owner and the code.
    #[inline(always)]
    pub fn place(&self, number: u32) -> (usize, usize) {
        let (word, nodes) = (number / WORD as u32, self.nodes() as u32);
        ((word % nodes) as usize, (word / nodes) as usize * WORD + number as usize % WORD)
    }

    /// The bits of one word of numbers that stand for vertices.
    fn in_use(&self, word: usize) -> u64 {
        let count = self.counts[word % self.nodes()] as usize;
        low_bits(count.saturating_sub(word / self.nodes() * WORD).min(WORD))
    }
}

impl Numbering {
    /// For a worker whose rows have these `neighbors`. Number 0 is local everywhere, so that no matrix is empty.
    pub fn new(numbers: Numbers, node: usize, neighbors: &[&[u32]]) -> Result<Self> {
        let (words, nodes) = (numbers.words_each() * numbers.nodes(), numbers.nodes());
        let mut members = vec![0u64; words];
        (node..words).step_by(nodes).for_each(|word| members[word] = numbers.in_use(word));
        for &number in neighbors.iter().copied().flatten().chain((words > 0).then_some(&0)) {
            *members.get_mut(number as usize / WORD).ok_or_else(malformed)? |= 1 << (number as usize % WORD);
        }
        if members.iter().enumerate().any(|(word, bits)| bits & !numbers.in_use(word) != 0) {
            return Err(malformed());
        }
        let mut before = vec![0];
        members.iter().for_each(|bits| before.push(before[before.len() - 1] + bits.count_ones()));
        let unbroken = (members.iter().take_while(|&&bits| bits == u64::MAX).count() * WORD) as u32;
        let mut own = vec![0; (before[words] as usize).div_ceil(WORD)];
        (node..words)
            .step_by(nodes)
            .for_each(|word| add_bits(&mut own, before[word] as usize, members[word]));
        Ok(Self {
            numbers,
            node,
            members,
            before,
            unbroken,
            own: Bitmap { words: own.into() },
            listed: OnceLock::new(),
        })
    }

    /// How many vertices are local.
    pub fn len(&self) -> usize {
        self.before[self.members.len()] as usize
    }

    /// The local vertex that has this number, if there is one.
    #[inline(always)]
    pub fn vertex(&self, number: u32) -> Option<u32> {
        if number < self.unbroken {
            return Some(number);
        }
        let (word, bit) = (number as usize / WORD, number as usize % WORD);
        let bits = *self.members.get(word)?;
        (bits >> bit & 1 == 1).then(|| self.before[word] + (bits & low_bits(bit)).count_ones())
    }

    /// The local vertex of one of this worker's codes.
    #[inline(always)]
    pub fn own_vertex(&self, code: u32) -> u32 {
        self.before[code as usize / WORD * self.numbers.nodes() + self.node] + code % WORD as u32
    }

    /// The local vertex of each of this worker's codes.
    pub fn own_vertices(&self) -> impl Iterator<Item = u32> {
        (0..self.numbers.counts[self.node]).map(|code| self.own_vertex(code))
    }

    /// The number of a local vertex.
    #[inline(always)]
    pub fn number(&self, vertex: u32) -> u32 {
        if vertex < self.unbroken {
            return vertex;
        } else if let Some(listed) = self.listed.get() {
            return listed[vertex as usize];
        }
        let word = self.before.partition_point(|&before| before <= vertex) - 1;
        let bit = Bitmap::ones(self.members[word]).nth((vertex - self.before[word]) as usize);
        (word * WORD) as u32 + bit.unwrap_or_default()
    }

    /// Adds to `out` the translation of `ascending` numbers or local vertices. Those of hubs are only copied.
    #[inline(always)]
    pub fn translate(&self, ascending: &[u32], out: &mut Vec<u32>, each: impl Fn(u32) -> Option<u32>) {
        let rest = ascending.iter().rev().take_while(|&&it| it >= self.unbroken).count();
        let (hubs, rest) = ascending.split_at(ascending.len() - rest);
        out.extend_from_slice(hubs);
        out.extend(rest.iter().filter_map(|&it| each(it)));
    }

    /// Lists all numbers, if that is quicker than searching for so many.
    pub fn expect_lookups(&self, lookups: usize) {
        const VERTICES_PER_SEARCH: usize = 32;
        if lookups > self.len() / VERTICES_PER_SEARCH {
            self.listed.get_or_init(|| {
                let mut listed = large_vec(self.len());
                for (&bits, first) in self.members.iter().zip((0..).step_by(WORD)) {
                    listed.extend(Bitmap::ones(bits).map(|bit| first + bit));
                }
                listed
            });
        }
    }

    /// The local vertices of one owner, for each word of its codes.
    pub fn runs(&self, owner: usize) -> impl ExactSizeIterator<Item = Run> {
        (0..self.numbers.words_each()).map(move |word| self.run(owner, word))
    }

    #[inline(always)]
    pub fn run(&self, owner: usize, word: usize) -> Run {
        let word = word * self.numbers.nodes() + owner;
        Run { codes: self.members[word], first: self.before[word] as usize }
    }
}

impl Run {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.codes.count_ones() as usize
    }

    pub fn vertices(self) -> Range<usize> {
        self.first..self.first + self.len()
    }

    /// Its bits in a bitmap of local vertices.
    #[inline(always)]
    pub fn bits(self, words: &[u64]) -> u64 {
        read_bits(words, self.first, self.len())
    }
}

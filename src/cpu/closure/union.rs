//! A sparse accumulator for the union of rows.

use super::row::{self, Row, WORD};

/// Its cost follows the rows that it is given, and not the number of vertices.
pub(super) struct Union {
    words: Vec<u32>,
    /// The first `listed` are the members. `listed` is `None` once there may be too many to list.
    list: Vec<u32>,
    listed: Option<usize>,
}

impl Union {
    pub fn new(vertices: usize) -> Self {
        Self {
            words: row::empty_bitmap(vertices),
            list: vec![0; 2 * row::longest_list(vertices)],
            listed: Some(0),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, other: Row) {
        let (words, list) = (&mut self.words[..], &mut self.list[..]);
        match (other, self.listed) {
            (Row::Dense(other, _), _) => {
                words.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
                self.listed = None;
            }
            (_, Some(mut listed)) if listed + other.len() <= list.len() => {
                other.for_each(
                    #[inline(always)]
                    |member| {
                        list[listed] = member;
                        listed += usize::from(row::insert(words, member));
                    },
                );
                self.listed = Some(listed);
            }
            _ => {
                other.for_each(|member| _ = row::insert(words, member));
                self.listed = None;
            }
        }
    }

    pub fn remove(&mut self, vertex: u32) {
        if !row::contains(&self.words, vertex) {
            return;
        }
        self.words[vertex as usize / WORD] ^= 1 << (vertex as usize % WORD);
        if let Some(listed) = &mut self.listed
            && let Some(place) = self.list[..*listed].iter().position(|&member| member == vertex)
        {
            *listed -= 1;
            self.list.swap(place, *listed);
        }
    }

    /// Shows the union to `read`, and empties it.
    #[inline(always)]
    pub fn take<R>(&mut self, read: impl FnOnce(Row) -> R) -> R {
        let listed = self.listed.replace(0);
        let result = read(match listed {
            Some(listed) => Row::List(&self.list[..listed]),
            None => Row::dense(&self.words),
        });
        match listed {
            Some(listed) => row::clear(&mut self.words, &self.list[..listed]),
            None => self.words.fill(0),
        }
        result
    }

    #[inline(always)]
    pub fn take_list(&mut self) -> Vec<u32> {
        self.take(
            #[inline(always)]
            |union| {
                let mut list = vec![0; union.len()];
                union.write(&mut list);
                list
            },
        )
    }

    /// A bitmap of zeros to work in, which must be left as it was found.
    pub fn scratch(&mut self) -> &mut [u32] {
        &mut self.words
    }
}

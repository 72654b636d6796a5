//! The dictionary that encodes users' vertex ids as codes, which are the stored vertex numbers.

use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use rayon::prelude::*;

use super::interner::Interner;
use super::order::{self, Evidence};
use crate::error::Result;
use crate::parallel::ROWS_PER_TASK;
use crate::storage::{Buffer, Column, Number, Segments, Strings, Type, Value, Workspace, zeroed_vec};

/// Binary search is cheaper than building an index for up to one id in this many.
const SEARCH_RATIO: usize = 32;

/// Distinct ids, numbered by position.
#[derive(Debug)]
pub(crate) struct Dictionary {
    len: usize,
    ids: OnceLock<Column>,
    ascending: OnceLock<Buffer<u32>>,
    ranks: OnceLock<Buffer<u32>>,
    /// The least id, if the ids are consecutive integers.
    consecutive_from: Option<i64>,
    index: OnceLock<(RandomState, HashTable<u32>)>,
}

impl Dictionary {
    /// What [`find`](Self::find) gives for an id that is not a vertex.
    pub const MISSING: u32 = u32::MAX;

    /// `None` unless `ascending` and `ranks` are inverse permutations of the ids' positions.
    pub fn from_parts(ids: Column, ascending: Buffer<u32>, ranks: Buffer<u32>) -> Option<Self> {
        let undoes = |(rank, &code): (usize, &u32)| ranks.get(code as usize) == Some(&(rank as u32));
        let sound = ascending.len() == ids.len()
            && ranks.len() == ids.len()
            && ascending.par_iter().enumerate().with_min_len(ROWS_PER_TASK).all(undoes);
        sound.then(|| Self::new(ids, ascending, ranks))
    }

    /// Numbers `long` or `String` ids by their positions. `None` if one repeats.
    #[cfg(feature = "cluster")]
    pub fn of_distinct(ids: Column) -> Option<Self> {
        let mut ascending = Vec::from_iter(0..ids.len() as u32);
        match &ids {
            Column::Long(ids) => ascending.par_sort_unstable_by_key(|&code| ids[code as usize]),
            Column::String(ids) => ascending.par_sort_unstable_by_key(|&code| ids.bytes(code as usize)),
            _ => return None,
        }
        let are_distinct = ascending.is_sorted_by(|&a, &b| ids.compare(a as usize, b as usize).is_lt());
        are_distinct.then(|| Self::with_ranks(ids, ascending.into(), OnceLock::new()))
    }

    /// Each code is its own id. This takes no memory until the ids are read.
    #[cfg(feature = "cluster")]
    pub fn counting(len: usize) -> Self {
        let (ids, ascending, ranks, index) = Default::default();
        Self { len, ids, ascending, ranks, consecutive_from: Some(0), index }
    }

    fn new(ids: Column, ascending: Buffer<u32>, ranks: Buffer<u32>) -> Self {
        Self::with_ranks(ids, ascending, ranks.into())
    }

    fn with_ranks(ids: Column, ascending: Buffer<u32>, ranks: OnceLock<Buffer<u32>>) -> Self {
        let id = |code: Option<&u32>| ids.value(*code? as usize).as_i64();
        let ends = id(ascending.first()).zip(id(ascending.last()));
        let consecutive =
            ends.filter(|(least, greatest)| greatest.checked_sub(*least) == Some(ids.len() as i64 - 1));
        let consecutive_from = consecutive.map(|(least, _)| least);
        let (len, index) = (ids.len(), OnceLock::new());
        Self { len, ids: ids.into(), ascending: ascending.into(), ranks, consecutive_from, index }
    }

    /// The same ids and codes, in arrays that are no part of a mapped file.
    pub fn copied(&self, workspace: &Workspace) -> Result<Self> {
        Ok(Self {
            len: self.len,
            ids: park_ids(self.ids().clone(), workspace)?.into(),
            ascending: workspace.park(self.ascending().clone())?.into(),
            ranks: workspace.park(self.ranks().clone())?.into(),
            consecutive_from: self.consecutive_from,
            index: OnceLock::new(),
        })
    }

    /// Numbers ascending ids so that code `c` stands for the id at `ranks[c]`.
    pub(super) fn arrange(sorted: Column, ranks: Option<Vec<u32>>, workspace: &Workspace) -> Result<Self> {
        let Some(ranks) = ranks else {
            let ranks = workspace.park((0..sorted.len() as u32).collect())?;
            return Ok(Self::new(sorted, ranks.clone(), ranks));
        };
        let ranks = workspace.park(ranks.into())?;
        let ascending = workspace.park(inverse(&ranks).into())?;
        let ids = park_ids(sorted.take(&ranks), workspace)?;
        Ok(Self::new(ids, ascending, ranks))
    }

    /// One dictionary for all the `int`, `long` or `String` columns, and their codes in it.
    /// Columns that are all encoded by one dictionary keep it, with any ids they do not use.
    pub fn encode(columns: &[Column]) -> Result<(Arc<Self>, Vec<Buffer<u32>>)> {
        if let Some(Column::Dictionary(first)) = columns.first()
            && let Some(codes) = columns.iter().map(|column| first.dictionary.own_codes(column)).collect()
        {
            return Ok((first.dictionary.clone(), codes));
        }
        let mut interner = Interner::new();
        let mut coded: Vec<Vec<u32>> =
            columns.iter().map(|ids| interner.intern(ids)).collect::<Result<_>>()?;
        let mut uses: Vec<u32> = zeroed_vec(interner.len());
        coded.iter().for_each(|codes| count_into(&mut uses, codes));
        let (sorted, by_rank) = interner.finish();
        let degrees: Vec<u32> = by_rank.iter().map(|&code| uses[code as usize]).collect();
        let order = order::choose(&Evidence { degrees: &degrees, sample: &[], rows: None })?;
        let dictionary = Self::arrange(sorted, order, &Workspace::unbounded())?;
        let renumbered = dictionary.renumbering(&by_rank);
        for codes in &mut coded {
            codes
                .par_iter_mut()
                .with_min_len(ROWS_PER_TASK)
                .for_each(|code| *code = renumbered[*code as usize]);
        }
        Ok((Arc::new(dictionary), coded.into_iter().map(Buffer::from).collect()))
    }

    /// The same, but integers of a narrow range are coded by their offset in it, with no lookup and no reordering.
    /// The dictionary then has that whole range.
    pub fn encode_by_offset(columns: &[Column]) -> Result<(Arc<Self>, Vec<Buffer<u32>>)> {
        let range = |column: &Column| match column {
            Column::Int(ids) => i32::extremes(ids).map(|ends| ends.map(i64::from)),
            Column::Long(ids) => i64::extremes(ids),
            _ => None,
        };
        let ends = columns
            .iter()
            .map(range)
            .collect::<Option<Vec<_>>>()
            .and_then(|ends| i64::extremes(ends.as_flattened()));
        let most = columns.iter().map(Column::len).sum::<usize>().min(i32::MAX as usize) as u64;
        let Some([least, greatest]) = ends.filter(|[least, greatest]| greatest.abs_diff(*least) < most)
        else {
            return Self::encode(columns);
        };
        let dictionary =
            Self::arrange(Column::Long((least..=greatest).collect()), None, &Workspace::unbounded())?;
        let codes = columns.iter().map(|column| dictionary.find(column)).collect();
        Ok((Arc::new(dictionary), codes))
    }

    /// The code of each provisional code, given the provisional code of each rank.
    pub(super) fn renumbering(&self, by_rank: &[u32]) -> Vec<u32> {
        let mut codes = zeroed_vec(by_rank.len());
        by_rank
            .iter()
            .zip(&**self.ascending())
            .for_each(|(&provisional, &code)| codes[provisional as usize] = code);
        codes
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// `long` or `String`.
    pub fn ty(&self) -> Type {
        self.ids.get().map_or(Type::Long, Column::ty)
    }

    /// The least id, if the ids are consecutive integers.
    pub fn consecutive_from(&self) -> Option<i64> {
        self.consecutive_from
    }

    /// The id that has this many below it.
    fn id_of_rank(&self, rank: usize) -> Value {
        let listed = || self.ids().value(self.ascending()[rank] as usize);
        self.consecutive_from.map_or_else(listed, |least| Value::Long(least + rank as i64))
    }

    /// The least id and the greatest, or no row if there is none.
    pub fn extremes(&self) -> Column {
        let ranks = self.len().checked_sub(1).into_iter().flat_map(|last| [0, last]);
        Column::from_values(&self.ty(), ranks.map(|rank| self.id_of_rank(rank)).collect::<Vec<_>>().iter())
    }

    /// The id of each vertex: a plain `long` or `String` column.
    pub fn ids(&self) -> &Column {
        let least = self.consecutive_from.unwrap_or_default();
        self.ids
            .get_or_init(|| Column::Long(self.ranks().iter().map(|&rank| least + i64::from(rank)).collect()))
    }

    /// The vertices, from the least id to the greatest.
    pub fn ascending(&self) -> &Buffer<u32> {
        self.ascending.get_or_init(|| (0..self.len as u32).collect())
    }

    /// Each vertex's place in [`ascending`](Self::ascending), so ranks compare as ids do.
    pub fn ranks(&self) -> &Buffer<u32> {
        self.ranks.get_or_init(|| inverse(self.ascending()).into())
    }

    pub fn code_of(&self, id: &Value) -> Option<u32> {
        self.find(&Column::repeat(id, 1)).first().copied().filter(|&code| code != Self::MISSING)
    }

    /// The code of each id, or [`MISSING`](Self::MISSING). Text never matches an integer.
    pub fn find(&self, column: &Column) -> Buffer<u32> {
        if let Some(codes) = self.own_codes(column) {
            return codes;
        }
        let (column, ascending) = (column.decoded(), &self.ascending()[..]);
        if let Some(least) = self.consecutive_from {
            let code = |id: i64| {
                let rank = id.checked_sub(least).and_then(|rank| usize::try_from(rank).ok());
                rank.and_then(|rank| ascending.get(rank)).copied().unwrap_or(Self::MISSING)
            };
            return match &column {
                Column::Int(wanted) => each_row(wanted.len(), |row| code(wanted[row].into())),
                Column::Long(wanted) => each_row(wanted.len(), |row| code(wanted[row])),
                _ => vec![Self::MISSING; column.len()].into(),
            };
        }
        match (self.ids(), &column) {
            (Column::Long(ids), Column::Int(wanted)) => {
                self.look_up(|code| ids[code], wanted.len(), |row| wanted[row].into())
            }
            (Column::Long(ids), Column::Long(wanted)) => {
                self.look_up(|code| ids[code], wanted.len(), |row| wanted[row])
            }
            (Column::String(ids), Column::String(wanted)) => {
                self.look_up(|code| ids.bytes(code), wanted.len(), |row| wanted.bytes(row))
            }
            _ => vec![Self::MISSING; column.len()].into(),
        }
    }

    fn own_codes(&self, column: &Column) -> Option<Buffer<u32>> {
        match column {
            Column::Dictionary(coded) if std::ptr::eq(&*coded.dictionary, self) => Some(coded.codes.listed()),
            _ => None,
        }
    }

    fn look_up<K: Ord + Hash>(
        &self,
        id: impl Fn(usize) -> K + Sync,
        rows: usize,
        wanted: impl Fn(usize) -> K + Sync,
    ) -> Buffer<u32> {
        let id = |code: &u32| id(*code as usize);
        let build_index = || {
            let (hasher, mut table) = (RandomState::default(), HashTable::with_capacity(self.len()));
            for code in 0..self.len() as u32 {
                table.insert_unique(hasher.hash_one(id(&code)), code, |code| hasher.hash_one(id(code)));
            }
            (hasher, table)
        };
        let ascending = self.ascending();
        let many = rows > self.len() / SEARCH_RATIO;
        let index = if many { Some(self.index.get_or_init(build_index)) } else { self.index.get() };
        let code = |row| {
            let wanted = wanted(row);
            let found = match index {
                Some((hasher, table)) => table.find(hasher.hash_one(&wanted), |code| id(code) == wanted),
                None => ascending.binary_search_by_key(&wanted, id).ok().map(|rank| &ascending[rank]),
            };
            found.copied().unwrap_or(Self::MISSING)
        };
        each_row(rows, code)
    }
}

fn each_row(rows: usize, code: impl Fn(usize) -> u32 + Sync + Send) -> Buffer<u32> {
    if rows <= ROWS_PER_TASK {
        return (0..rows).map(code).collect();
    }
    (0..rows).into_par_iter().with_min_len(ROWS_PER_TASK).map(code).collect::<Vec<_>>().into()
}

/// Adds one to the count of each code. A count that reaches `u32::MAX` stays there.
pub(super) fn count_into(counts: &mut [u32], codes: &[u32]) {
    for &code in codes {
        counts[code as usize] = counts[code as usize].saturating_add(1);
    }
}

pub(super) fn inverse(permutation: &[u32]) -> Vec<u32> {
    let mut inverse = zeroed_vec(permutation.len());
    permutation.iter().zip(0..).for_each(|(&value, position)| inverse[value as usize] = position);
    inverse
}

pub(super) fn park_ids(ids: Column, workspace: &Workspace) -> Result<Column> {
    Ok(match ids {
        Column::Long(ids) => Column::Long(workspace.park(ids)?),
        Column::String(Strings { segments, bytes }) => Column::String(Strings {
            segments: Segments::Wide(workspace.park(segments.wide())?),
            bytes: workspace.park(bytes)?,
        }),
        other => other,
    })
}

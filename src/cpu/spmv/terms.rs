//! What a batch of edges contributes to a product.

use std::ops::Range;

use crate::cpu::edge_batch::{EdgeList, EdgeView, PerEdge};
use crate::cpu::monoid::{Monoid, numbers};
use crate::cpu::selection::Selection;
use crate::error::Result;
use crate::kernel::simd::{Simd, vectorize};
use crate::storage::{Buffer, Column, Type};

/// An edge that fails the filter contributes the neutral item, so rows keep their lengths.
pub(super) struct Terms<M: Monoid> {
    pub items: Buffer<M::Item>,
    /// `None` if every edge passed.
    passed: Option<Buffer<bool>>,
}

impl<M: Monoid> Terms<M> {
    /// `None` if no edge passed.
    pub fn of(term: &EdgeView, list: &EdgeList, simd: Simd) -> Result<Option<Self>> {
        let PerEdge { passed, values: Some(values) } = term.evaluate(list, None)? else { return Ok(None) };
        let items = numbers(&ranked(values))?;
        let Selection::Some(passed, _) = passed else { return Ok(Some(Self { items, passed: None })) };
        let items = vectorize!(simd, || M::neutralized(&items, &passed));
        Ok(Some(Self { items: items.into(), passed: Some(passed) }))
    }

    #[inline(always)]
    pub fn any_passed(&self, edges: Range<usize>) -> bool {
        self.passed
            .as_ref()
            .is_none_or(|passed| passed[edges].iter().fold(false, |any, &passed| any | passed))
    }
}

/// Replaces string ids by their ranks. Other values are unchanged.
fn ranked(values: Column) -> Column {
    match &values {
        Column::Dictionary(names) if names.ty == Type::String => {
            let ranks = names.dictionary.ranks();
            Column::Long(names.codes.listed().iter().map(|&code| ranks[code as usize].into()).collect())
        }
        _ => values,
    }
}

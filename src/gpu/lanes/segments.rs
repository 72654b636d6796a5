//! Cuts groups of matches into short segments, so that a hub and a million small groups both fill the device.
//!
//! The segments of a large group give partial results, which later stages fold in the same way. That tree also
//! keeps sums of floats accurate.

use std::ops::Range;
use std::sync::Arc;

use crate::attempt::Attempt;
use crate::gpu::Context;
use crate::gpu::device::DeviceArray;
use crate::gpu::wgsl::Scalar;
use crate::parallel::pieces;
use crate::storage::Buffer;

pub(super) const LONGEST: usize = 32;

pub(super) struct Segments {
    /// Each is the `Segment` of `fold_matches.wgsl`.
    pub array: Arc<DeviceArray>,
    /// The segments that can be folded at once. Those of the first stage are of matches.
    pub stages: Vec<Range<usize>>,
    /// The rows of partial results.
    pub partials: usize,
}

impl Segments {
    /// They last as long as the offsets, and so through the passes of a loop whose keys stay the same.
    pub fn of(context: &Context, offsets: &Buffer<u32>) -> Attempt<Arc<Self>> {
        context.cached(offsets, || {
            let (mut segments, mut stages, mut partials) = (Vec::new(), Vec::new(), 0);
            let groups = offsets.len() - 1;
            let mut left =
                Vec::from_iter(offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize).enumerate());
            while stages.is_empty() || !left.is_empty() {
                let first = segments.len();
                left.retain_mut(|(group, terms)| {
                    let (first_partial, is_large) = (partials, terms.len() > LONGEST);
                    for piece in pieces(terms.clone(), LONGEST) {
                        let destination = if is_large { groups + partials } else { *group };
                        segments.push([piece.start, piece.end, destination].map(|number| number as u32));
                        partials += usize::from(is_large);
                    }
                    *terms = first_partial..partials;
                    is_large
                });
                stages.push(first..segments.len());
            }
            super::require_addressable((3 * segments.len()).max(groups + partials))?;
            Ok(Self { array: context.memory.upload(Scalar::U32, &segments)?.into(), stages, partials })
        })
    }
}

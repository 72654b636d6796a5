//! Between messages and bytes. Any bytes decode to a message or an error, in time and memory bounded by their
//! length.

use postcard::de_flavors::{Flavor, Slice};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::malformed;
use crate::error::{Error, Result};

/// Expressions, types and lists nest, so a message is refused once only this much stack is left.
const SPARE_STACK: usize = 256 << 10;
const NEW_STACK: usize = 8 << 20;

pub(in crate::cluster) fn encode(message: &impl Serialize) -> Result<Vec<u8>> {
    let bytes = postcard::experimental::serialized_size(message).map_err(Error::internal)?;
    postcard::to_extend(message, Vec::with_capacity(bytes)).map_err(Error::internal)
}

pub(in crate::cluster) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let mut deserializer = postcard::Deserializer::from_flavor(Shallow(Slice::new(bytes)));
    stacker::maybe_grow(2 * SPARE_STACK, NEW_STACK, || T::deserialize(&mut deserializer))
        .map_err(|_| malformed())
}

/// A source of bytes that fails when the stack runs low. Each level of nesting reads at least one byte, so
/// this bounds the recursion.
struct Shallow<'de>(Slice<'de>);

impl<'de> Flavor<'de> for Shallow<'de> {
    type Remainder = &'de [u8];
    type Source = &'de [u8];

    fn pop(&mut self) -> postcard::Result<u8> {
        if stacker::remaining_stack().is_some_and(|left| left < SPARE_STACK) {
            return Err(postcard::Error::DeserializeBadEncoding);
        }
        self.0.pop()
    }

    fn size_hint(&self) -> Option<usize> {
        self.0.size_hint()
    }

    fn try_take_n(&mut self, count: usize) -> postcard::Result<&'de [u8]> {
        self.0.try_take_n(count)
    }

    fn finalize(self) -> postcard::Result<&'de [u8]> {
        self.0.finalize()
    }
}

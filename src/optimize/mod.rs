//! The optimize layer.

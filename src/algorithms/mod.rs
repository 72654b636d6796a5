//! The algorithms layer.

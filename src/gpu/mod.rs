//! The gpu layer.

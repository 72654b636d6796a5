//! The bench layer.

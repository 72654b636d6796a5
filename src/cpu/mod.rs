//! The cpu layer.

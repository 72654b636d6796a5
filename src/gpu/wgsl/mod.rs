//! Writing WGSL: templates, a rule's expressions, and the declarations that join them.

mod arrays;
mod expr;
mod shader;
pub(super) mod soft;
mod term;
mod types;
mod words;

pub(super) use arrays::Access;
pub(super) use expr::{Operand, Printer};
pub(super) use shader::{Abilities, GROUP, MOST_GROUPS, Shader};
pub(super) use term::{Term, presence_test};
pub(super) use types::{Kind, Scalar};
pub(super) use words::Words;

/// The text of a file in `shaders/`.
macro_rules! template {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $name, ".wgsl"))
    };
}

pub(super) use template;

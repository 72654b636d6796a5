//! The physical plan in the program's own terms, and what ran.

mod describe;
mod listing;
mod names;
mod render;
mod stages;

use std::path::PathBuf;

use self::listing::Listing;
use crate::exec::Profile;
use crate::optimize::{Known, Root};
use crate::plan::{PhysicalPlan, Plan};

/// How a plan is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A numbered list of operators in stages, with each loop's body under it.
    #[default]
    Text,
    /// The same list, for programs.
    Json,
    /// A Graphviz drawing.
    Dot,
}

/// What a program reads and writes, by the names that it gives them.
pub(crate) struct Files {
    pub reads: Vec<PathBuf>,
    /// Whether it also reads files whose names only a run can tell.
    pub reads_computed_names: bool,
    pub writes: Vec<PathBuf>,
}

/// All that is known of a plan.
pub(crate) struct Explanation<'a> {
    pub results: &'a [Root],
    pub physical: &'a PhysicalPlan,
    pub known: Known<'a>,
    /// Where and by which method a node would run. It may take several lines.
    pub placement: &'a dyn Fn(&Plan) -> String,
    pub files: &'a Files,
    /// The rewrites that fired, if they are to be shown.
    pub rewrites: Option<&'a [String]>,
    /// What ran, if the plan has.
    pub profile: Option<&'a Profile>,
}

impl Explanation<'_> {
    pub fn render(&self, format: Format) -> String {
        let listing = Listing::of(self);
        match format {
            Format::Text => render::text(&listing, self),
            Format::Json => render::json(&listing, self),
            Format::Dot => render::dot(&listing, self),
        }
    }
}

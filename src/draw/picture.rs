//! A finished picture, and its files.

use std::collections::BTreeSet;
use std::path::Path;

use super::figure::Figure;
use super::render::{Html, Svg};
use crate::error::{Error, Result};
use crate::formats::{ReadFiles, write_file};
use crate::rules;

/// A drawing of a graph, from [`Engine::draw`](crate::Engine::draw).
pub struct Picture {
    pub(super) figure: Figure,
    pub(super) parameters: BTreeSet<String>,
    pub(super) files: ReadFiles,
}

impl Picture {
    /// An SVG document.
    pub fn to_svg(&self) -> String {
        Svg(&self.figure).to_string()
    }

    /// A web page with pan, zoom, search and hover, which needs no other file and no network.
    pub fn to_html(&self) -> String {
        Html(&self.figure).to_string()
    }

    /// What is drawn, and what is left out, in the picture's own words.
    pub fn caption(&self) -> String {
        self.figure.scene.caption.join(" ")
    }

    /// Writes a `.svg` or `.html` file, whole or not at all. It may not be one that the picture was made from.
    /// `-` is SVG on standard output.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, render) = (path.as_ref(), renderer(path.as_ref())?);
        self.files.check_output(path)?;
        write_file(path, render(self))
    }

    /// Refuses, before the work, a name that [`save`](Self::save) would for its ending.
    pub fn check_name(path: impl AsRef<Path>) -> Result<()> {
        renderer(path.as_ref()).map(drop)
    }

    /// Refuses a name that is a parameter of none of the programs that ran for this picture, as a misspelt one
    /// would have left a default in force.
    pub fn require_parameters<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let Some(name) = names.into_iter().find(|&name| !self.parameters.contains(name)) else {
            return Ok(());
        };
        let known = self.parameters.iter().map(String::as_str).filter(|name| !rules::OF_GRAPH.contains(name));
        let error = Error::program(format!("no program of this picture has a parameter `{name}`"));
        Err(match Vec::from_iter(known).join(", ") {
            known if known.is_empty() => error,
            known => error.with_help(format!("their parameters are {known}")),
        })
    }
}

fn renderer(path: &Path) -> Result<fn(&Picture) -> String> {
    match path.extension().map(|ending| ending.to_string_lossy().to_lowercase()).as_deref() {
        Some("svg") => Ok(Picture::to_svg),
        Some("html" | "htm") => Ok(Picture::to_html),
        None if path == Path::new("-") => Ok(Picture::to_svg),
        _ => Err(Error::data("a picture's name must end in .svg or .html").in_file(path)),
    }
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Picture").field(&self.caption()).finish()
    }
}

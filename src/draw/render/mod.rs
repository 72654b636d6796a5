//! A figure as SVG, and as a web page.
//!
//! The SVG has no style sheet, script or id, so it looks the same inside any page and changes nothing there.

mod edges;
mod html;
mod legend;
mod plot;
mod svg;

pub use html::Html;
pub use svg::Svg;

const FONT: &str = "Arial, Helvetica, 'Liberation Sans', sans-serif";
const INK: &str = "#1b1f24";
const FAINT_INK: &str = "#59636e";
const EDGE: super::color::Color = super::color::Color(0x76808c);

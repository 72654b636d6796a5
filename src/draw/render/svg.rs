//! A whole SVG file: the graph, with the legend on its right.

use std::fmt;

use super::legend::{self, Legend};
use super::plot::Plot;
use super::{FONT, INK};
use crate::draw::figure::Figure;
use crate::draw::geometry::Point;

const MARGIN: f64 = 20.0;

pub struct Svg<'a>(pub &'a Figure);

impl fmt::Display for Svg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (figure, legend) = (self.0, Legend::of(self.0)?);
        let size = figure.bounds.size();
        let width = (size.x + legend::WIDTH + 3.0 * MARGIN).ceil();
        let height = (size.y.max(legend.height) + 2.0 * MARGIN).ceil();
        let frame = format_args!(r#"width="{width}" height="{height}""#);
        write!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" {frame} viewBox="0 0 {width} {height}" "#)?;
        writeln!(f, r#"style="max-width:100%;height:auto" font-family="{FONT}" fill="{INK}">"#)?;
        writeln!(f, r##"<rect {frame} fill="#fff"/>"##)?;
        let shift = Point::new(MARGIN, (height - size.y) / 2.0) - figure.bounds.least;
        writeln!(f, r#"<g transform="translate({shift})">{}</g>"#, Plot { figure, is_scripted: false })?;
        let corner = Point::new(size.x + 2.0 * MARGIN, MARGIN);
        writeln!(f, r#"<g class="legend" transform="translate({corner})">{}</g></svg>"#, legend.markup)
    }
}

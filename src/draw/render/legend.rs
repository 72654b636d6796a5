//! The column beside the graph: its title, its caption, and what colours, sizes and widths mean.

use std::fmt::{self, Write};

use super::edges::Strokes;
use super::{EDGE, FAINT_INK, INK};
use crate::draw::color::{Color, Coloring};
use crate::draw::figure::Figure;
use crate::draw::size::Sizing;
use crate::draw::text::{self, escaped, rounded};

pub const WIDTH: f64 = 250.0;

const FONT_SIZE: f64 = 13.0;
const LINE: f64 = 19.0;
const GRADIENT_STEPS: u32 = 50;

/// SVG that runs down from the origin.
#[derive(Default)]
pub struct Legend {
    pub markup: String,
    pub height: f64,
}

impl Legend {
    pub fn of(figure: &Figure) -> Result<Self, fmt::Error> {
        let (mut legend, scene, strokes) = (Self::default(), &figure.scene, Strokes::of(figure));
        if let Some(title) = &scene.title {
            legend.paragraph(title, 18.0, r#"font-weight="bold""#)?;
        }
        let hidden = (strokes.has_direction && !strokes.has_arrows).then_some("Directions are not shown.");
        let caption = Vec::from_iter(scene.caption.iter().map(String::as_str).chain(hidden)).join(" ");
        legend.paragraph(&caption, FONT_SIZE, &format!(r#"class="caption" fill="{FAINT_INK}""#))?;
        if scene.color.is_some() {
            legend.colors(&figure.coloring)?;
        }
        if figure.sizing.samples.len() > 1 {
            legend.sizes(&scene.size.name, &figure.sizing)?;
        }
        if let (Some(name), Some((least, greatest))) = (&scene.width, strokes.weights) {
            legend.heading("Width", name)?;
            for weight in [greatest, least] {
                let (y, width) = (legend.height + LINE / 2.0, strokes.width(weight));
                let stroke = format!(
                    r#"stroke="{EDGE}" stroke-opacity="{:.2}" stroke-width="{width:.1}""#,
                    strokes.opacity
                );
                writeln!(legend.markup, r#"<path d="M0 {y:.1}h40" {stroke}/>"#)?;
                legend.row(50.0, &rounded(weight), "", LINE)?;
            }
        }
        Ok(legend)
    }

    fn colors(&mut self, Coloring { heading, range, swatches, .. }: &Coloring) -> fmt::Result {
        self.heading("Colour", heading)?;
        if let Some([least, greatest]) = range {
            let (y, step) = (self.height + 3.0, WIDTH / f64::from(GRADIENT_STEPS));
            for at in 0..GRADIENT_STEPS {
                // Each strip runs to the end, under the later ones, so that no seam shows.
                let (x, color) = (
                    f64::from(at) * step,
                    Color::along_gradient(f64::from(at) / f64::from(GRADIENT_STEPS - 1)),
                );
                writeln!(self.markup, r#"<path d="M{x} {y:.1}H{WIDTH}v12H{x}z" fill="{color}"/>"#)?;
            }
            self.height += 17.0;
            self.row(0.0, least, greatest, LINE)?;
        }
        swatches.iter().try_for_each(|swatch| {
            self.disc(7.0, 6.0, LINE, swatch.color)?;
            self.row(20.0, &swatch.text, &swatch.count, LINE)
        })
    }

    fn sizes(&mut self, name: &str, Sizing { samples, .. }: &Sizing) -> fmt::Result {
        self.heading("Size", name)?;
        let middle = samples[0].0 + 1.0;
        samples.iter().try_for_each(|(radius, text)| {
            let height = LINE.max(2.0 * radius + 5.0);
            self.disc(middle, *radius, height, Color(0xeceff2))?;
            self.row(2.0 * middle + 8.0, text, "", height)
        })
    }

    fn heading(&mut self, channel: &str, name: &str) -> fmt::Result {
        self.height += 16.0;
        self.paragraph(&format!("{channel}: {name}"), FONT_SIZE, r#"font-weight="bold""#)
    }

    fn paragraph(&mut self, words: &str, font_size: f64, attributes: &str) -> fmt::Result {
        write!(self.markup, r#"<text font-size="{font_size}" {attributes}>"#)?;
        for line in text::wrapped(words, WIDTH / font_size) {
            write!(
                self.markup,
                r#"<tspan x="0" y="{:.1}">{} </tspan>"#,
                self.height + font_size,
                escaped(&line)
            )?;
            self.height += 1.35 * font_size;
        }
        self.height += 3.0;
        writeln!(self.markup, "</text>")
    }

    /// In the middle of the next row.
    fn disc(&mut self, x: f64, radius: f64, row_height: f64, color: Color) -> fmt::Result {
        let place = format!(r#"cx="{x:.1}" cy="{:.1}" r="{radius:.1}""#, self.height + row_height / 2.0);
        writeln!(
            self.markup,
            r#"<circle {place} fill="{color}" stroke="{INK}" stroke-opacity="0.55" stroke-width="0.8"/>"#
        )
    }

    /// With one text that starts at `x`, and one that ends at the right.
    fn row(&mut self, x: f64, left: &str, right: &str, height: f64) -> fmt::Result {
        let right = text::shortened(right, WIDTH / FONT_SIZE / 2.0);
        let left = text::shortened(left, (WIDTH - x) / FONT_SIZE - text::width(&right) - 0.5);
        let place =
            format!(r#"y="{:.1}" font-size="{FONT_SIZE}""#, self.height + height / 2.0 + 0.35 * FONT_SIZE);
        self.height += height;
        writeln!(self.markup, r#"<text x="{x:.1}" {place}>{}</text>"#, escaped(&left))?;
        if right.is_empty() {
            return Ok(());
        }
        writeln!(self.markup, r#"<text x="{WIDTH}" {place} text-anchor="end">{}</text>"#, escaped(&right))
    }
}

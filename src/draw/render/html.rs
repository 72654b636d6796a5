//! One web page that needs no other file: the same SVG, and a script to explore it.

use std::fmt;

use serde_json::json;

use super::legend::{self, Legend};
use super::plot::Plot;
use super::{FONT, INK};
use crate::draw::figure::Figure;
use crate::draw::scene::Variable;
use crate::draw::text::{escaped, visible};

pub struct Html<'a>(pub &'a Figure);

impl fmt::Display for Html<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (figure, legend) = (self.0, Legend::of(self.0)?);
        write!(
            f,
            include_str!("page.html"),
            title = escaped(figure.scene.title.as_deref().unwrap_or("A graph")),
            style = include_str!("page.css"),
            font = FONT,
            ink = INK,
            plot = Plot { figure, is_scripted: true },
            legend = legend.markup,
            legend_width = legend::WIDTH,
            legend_height = legend.height.ceil(),
            // With no `<` in it, nothing can end the script element that holds it.
            data = data(figure).to_string().replace('<', "\\u003c"),
            script = include_str!("page.js"),
        )
    }
}

/// What `page.js` reads. The vertices are in order of prominence, which is the reverse of their circles'.
fn data(Figure { scene, order, bounds, labels, .. }: &Figure) -> serde_json::Value {
    let mut place = vec![0; order.len()];
    order.iter().enumerate().for_each(|(at, &vertex)| place[vertex] = at);
    let mut variables: Vec<&Variable> = Vec::new();
    for variable in scene.color.iter().chain([&scene.size]).chain(&scene.details) {
        if variables.iter().all(|known| known.name != variable.name) {
            variables.push(variable);
        }
    }
    let vertex = |&vertex: &usize| {
        let values = variables.iter().map(|it| it.data[vertex].as_ref().map(|datum| visible(&datum.text)));
        let own = &scene.vertices[vertex];
        json!({ "id": visible(&own.id), "label": visible(&own.label), "values": Vec::from_iter(values) })
    };
    let links =
        scene.links.iter().map(|link| [place[link.source], place[link.target], link.is_mutual.into()]);
    let is_text =
        |it: &Variable| !it.is_named_by_member && it.data.iter().flatten().all(|it| it.number.is_none());
    json!({
        "bounds": { "x": bounds.least.x, "y": bounds.least.y, "width": bounds.size().x, "height": bounds.size().y },
        "labels": Vec::from_iter(labels.iter().map(|label| (place[label.vertex], label.side))),
        "variables": Vec::from_iter(variables.iter().map(|it| json!({ "name": visible(&it.name), "searched": is_text(it) }))),
        "vertices": Vec::from_iter(order.iter().map(vertex)),
        "links": Vec::from_iter(links),
    })
}

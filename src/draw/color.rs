//! Values as colours, which stay apart under the common kinds of colour blindness.

use std::cmp::Reverse;
use std::fmt;

use indexmap::{IndexMap, IndexSet};

use super::scene::{Scale, Scene, Variable};
use super::text::{counted, thousands};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Color(pub u32);

/// Okabe and Ito's palette, with their black lightened so that a label can lie on it.
const CATEGORIES: [u32; 8] = [0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0xf0e442, 0x444444];

/// Five stops of viridis, light to dark, so that the greatest values stand out on white.
const GRADIENT: [u32; 5] = [0xfde725, 0x5ec962, 0x21918c, 0x3b528b, 0x440154];

/// Paul Tol's pale scheme. The rarer categories take turns at these, which shows where one ends and the next begins.
const PALE: [u32; 5] = [0xbbccee, 0xccddaa, 0xffcccc, 0xcceeff, 0xeeeebb];

const PLAIN: Color = Color(0x56b4e9);
pub const OTHER: Color = Color(0xd9d9d9);
const MISSING: Color = Color(0xffffff);

/// Where the greatest number is this many times the median, a linear scale would paint most vertices alike.
const SKEWED: f64 = 20.0;

/// Each vertex's colour, and what the legend says of them.
#[derive(Default)]
pub struct Coloring {
    pub colors: Vec<Color>,
    pub heading: String,
    /// The values at the two ends of the gradient, if there is one.
    pub range: Option<[String; 2]>,
    pub swatches: Vec<Swatch>,
}

pub struct Swatch {
    pub color: Color,
    pub text: String,
    pub count: String,
}

impl Coloring {
    /// `order` has the vertices from the most prominent.
    pub fn of(scene: &Scene, order: &[usize]) -> Self {
        let Some(variable) = &scene.color else {
            return Self { colors: vec![PLAIN; order.len()], ..Self::default() };
        };
        let mut coloring = match variable.scale {
            Some(Scale::Categories) => Self::of_categories(scene, variable, order),
            _ => Self::of_numbers(variable),
        };
        match coloring.colors.iter().filter(|&&color| color == MISSING).count() {
            0 => {}
            count => coloring.swatches.push(Swatch::new(MISSING, "no value".into(), count)),
        }
        if scene.is_summary {
            coloring.swatches.iter_mut().for_each(|swatch| swatch.count.clear());
        }
        coloring
    }

    fn of_categories(scene: &Scene, variable: &Variable, order: &[usize]) -> Self {
        let mut groups: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for &vertex in order {
            variable.data[vertex]
                .iter()
                .for_each(|datum| groups.entry(&datum.text).or_default().push(vertex));
        }
        groups.sort_by_cached_key(|_, members| Reverse(members.len()));
        let rest = groups.split_off(groups.len().min(CATEGORIES.len()));
        let number = |members: &[usize]| variable.number(members[0]).unwrap_or_default();
        if !variable.is_named_by_member {
            groups.sort_by(|_, a, _, b| number(a).total_cmp(&number(b)));
        }

        let (mut colors, mut swatches) = (vec![MISSING; order.len()], Vec::new());
        for ((value, members), color) in groups.iter().zip(CATEGORIES.map(Color)) {
            members.iter().for_each(|&vertex| colors[vertex] = color);
            // The least id of a community tells a reader nothing, and its leading members do.
            let labels =
                IndexSet::<_>::from_iter(members.iter().map(|&vertex| &*scene.vertices[vertex].label));
            let leaders = labels.into_iter().take(3);
            let text = if variable.is_named_by_member {
                Vec::from_iter(leaders).join(", ")
            } else {
                value.to_string()
            };
            swatches.push(Swatch::new(color, text, members.len()));
        }
        if !rest.is_empty() {
            for (members, &pale) in rest.values().zip(PALE.iter().cycle()) {
                let color = if members.len() > 1 || scene.is_summary { Color(pale) } else { OTHER };
                members.iter().for_each(|&vertex| colors[vertex] = color);
            }
            let text = counted(rest.len() as u64, "other, pale", "others, pale");
            swatches.push(Swatch::new(OTHER, text, rest.values().map(Vec::len).sum()));
        }
        Self { colors, heading: variable.name.clone(), range: None, swatches }
    }

    fn of_numbers(variable: &Variable) -> Self {
        let (numbers, mut heading) = (variable.ascending(), variable.name.clone());
        let (Some(&least), Some(&greatest)) = (numbers.first(), numbers.last()) else {
            return Self { colors: vec![MISSING; variable.data.len()], heading, ..Self::default() };
        };
        // Zeros, which are common among scores, share the end of a log scale with the least positive number.
        let positive = &numbers[numbers.partition_point(|number| number.0 <= 0.0)..];
        let is_log = !positive.is_empty()
            && match variable.scale {
                Some(scale) => scale == Scale::Log,
                None => least.0 >= 0.0 && greatest.0 > SKEWED * positive[positive.len() / 2].0,
            };
        // Halves cannot overflow when subtracted.
        let place = |number: f64| if is_log { number.max(positive[0].0).ln() } else { number / 2.0 };
        let (start, span) = (place(least.0), place(greatest.0) - place(least.0));
        let color =
            |number| Color::along_gradient(if span > 0.0 { (place(number) - start) / span } else { 0.5 });
        let colors =
            (0..variable.data.len()).map(|vertex| variable.number(vertex).map_or(MISSING, color)).collect();
        let mut range = [least.1.to_owned(), greatest.1.to_owned()];
        if is_log {
            heading += " (log scale)";
            if least.0 <= 0.0 {
                range[0] = format!("≤ {}", positive[0].1);
            }
        }
        Self { colors, heading, range: Some(range), swatches: Vec::new() }
    }

    /// The colour of an edge that stays within one category.
    pub fn shared(&self, a: usize, b: usize) -> Option<Color> {
        let is_category = self.range.is_none() && !self.swatches.is_empty();
        let is_shared =
            is_category && self.colors[a] == self.colors[b] && CATEGORIES.contains(&self.colors[a].0);
        is_shared.then_some(self.colors[a])
    }
}

impl Swatch {
    fn new(color: Color, text: String, count: usize) -> Self {
        Self { color, text, count: thousands(count) }
    }
}

impl Color {
    /// With a share, from 0 to 1, of the other.
    pub fn mixed(self, other: Self, share: f64) -> Self {
        let [from, to] = [self, other].map(|color| color.0.to_be_bytes().map(f64::from));
        Self(u32::from_be_bytes(std::array::from_fn(|at| {
            (from[at] + (to[at] - from[at]) * share).round() as u8
        })))
    }

    /// `share` is from 0 to 1.
    pub fn along_gradient(share: f64) -> Self {
        let place = share * (GRADIENT.len() - 1) as f64;
        let stop = (place as usize).min(GRADIENT.len() - 2);
        Self(GRADIENT[stop]).mixed(Self(GRADIENT[stop + 1]), place - stop as f64)
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:06x}", self.0)
    }
}

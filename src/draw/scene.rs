//! What a picture shows, before it is given positions, sizes and colours.

#[derive(Default)]
pub struct Scene {
    pub title: Option<String>,
    /// Sentences on what is drawn, and what is left out.
    pub caption: Vec<String>,
    pub vertices: Vec<Vertex>,
    pub links: Vec<Link>,
    /// What the links' weights are, if their width is to show them.
    pub width: Option<String>,
    /// Whether each vertex stands for a community, and each link for the edges between two.
    pub is_summary: bool,
    /// The vertex that the picture is about.
    pub focus: Option<usize>,
    pub color: Option<Variable>,
    /// It has numbers.
    pub size: Variable,
    /// What else to tell of a vertex under the pointer.
    pub details: Vec<Variable>,
}

pub struct Vertex {
    pub id: String,
    pub label: String,
    pub has_loop: bool,
}

/// One line for all the edges between two different vertices.
#[derive(Clone, Copy)]
pub struct Link {
    pub source: usize,
    pub target: usize,
    /// Whether it goes both ways.
    pub is_mutual: bool,
    pub weight: f64,
}

/// Something that each vertex of the scene may have a value of.
#[derive(Clone, Default)]
pub struct Variable {
    pub name: String,
    pub data: Vec<Option<Datum>>,
    /// `None` leaves the choice of linear or log to the numbers.
    pub scale: Option<Scale>,
    /// Whether each value is a group that goes by the id of one of its members, as a community does.
    pub is_named_by_member: bool,
}

#[derive(Clone)]
pub struct Datum {
    pub text: String,
    /// Finite, and there for anything that has an order and distances, such as a date.
    pub number: Option<f64>,
}

impl Variable {
    pub fn number(&self, vertex: usize) -> Option<f64> {
        self.data[vertex].as_ref()?.number
    }

    /// Each number with its text, from the least.
    pub fn ascending(&self) -> Vec<(f64, &str)> {
        let numbers = self.data.iter().flatten().filter_map(|datum| Some((datum.number?, &*datum.text)));
        let mut numbers = Vec::from_iter(numbers);
        numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
        numbers
    }
}

/// How values become colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Scale {
    /// A colour for each of the commonest values.
    Categories,
    /// A gradient from the least number to the greatest.
    Linear,
    /// The same by their logarithms.
    Log,
}

//! The engine's graph, as lists. They are views, and copy nothing.

use super::data::{Flat, Query, lazy};
use super::list::List;
use super::scalar::Atomic;
use super::term::Kind;

/// The type of a graph's vertex ids: `i64` or `String`.
#[diagnostic::on_unimplemented(message = "vertex ids are `i64` or `String`, not `{Self}`")]
pub trait Id: Atomic {}

impl Id for i64 {}
impl Id for String {}

/// The vertices, ascending.
pub fn vertices<V: Id>() -> List<V> {
    List::of(Kind::Vertices(V::ty()).of([]))
}

/// Each edge's source, target and weight, ascending. An undirected edge is there both ways.
pub fn edges<V: Id>() -> List<(V, V, f64)> {
    List::of(Kind::Edges { id: V::ty(), weighted: true }.of([]))
}

/// Each row of the graph's input, ascending: its source, its target, and the properties of these `names`.
/// `P` has a field for each, which is an `Option` if an edge may lack it.
pub fn edges_with<V: Id, P: Flat>(names: &[&str]) -> List<(V, V, P)> {
    List::of(properties::<V, P>(true, names).of([]))
}

/// The same for the vertices.
pub fn vertices_with<V: Id, P: Flat>(names: &[&str]) -> List<(V, P)> {
    List::of(properties::<V, P>(false, names).of([]))
}

fn properties<V: Id, P: Flat>(of_edges: bool, names: &[&str]) -> Kind {
    Kind::Properties {
        of_edges,
        id: V::ty(),
        names: names.iter().map(|&name| name.into()).collect(),
        item: P::SHAPE,
    }
}

/// The distinct targets of a vertex's edges, ascending.
pub fn neighbors<V: Id>(vertex: impl Query<V>) -> List<V> {
    let pairs = List::<(V, V)>::of(Kind::Edges { id: V::ty(), weighted: false }.of([]));
    pairs.values_of(lazy(vertex))
}

/// The target and weight of each of a vertex's edges, ascending.
pub fn out_edges<V: Id>(vertex: impl Query<V>) -> List<(V, f64)> {
    let vertex = lazy(vertex);
    edges::<V>().filter(|(source, ..)| source.eq(vertex)).map(|(_, target, weight)| (target, weight))
}

/// Each vertex with its [`out_edges`].
pub fn adjacency<V: Id>() -> List<(V, Vec<(V, f64)>)> {
    vertices::<V>().map(|vertex| (vertex.clone(), out_edges(vertex)))
}

//! The repulsion of many points, with distant ones lumped together (Barnes and Hut, 1986).

use crate::draw::geometry::{Point, Rectangle};

/// A cell acts as one point from further away than this many times its width.
const FAR: f64 = 1.1;

/// Points that this many halvings do not part count as one.
const DEEPEST: u32 = 40;

/// The cells in depth-first order, so a walk needs no stack.
pub struct Quadtree(Vec<Cell>);

struct Cell {
    center: Point,
    mass: f64,
    /// The square of the distance within which its children must be visited. A leaf's is 0.
    reach: f64,
    /// The first cell that is not inside it.
    after: usize,
}

impl Quadtree {
    pub fn new(points: &[Point], masses: &[f64]) -> Self {
        let bounds = Rectangle::of_discs(points.iter().map(|&point| (point, 0.0)));
        let mut bodies = Vec::from_iter(points.iter().copied().zip(masses.iter().copied()));
        let mut tree = Self(Vec::with_capacity(2 * bodies.len()));
        tree.add(&mut bodies, bounds.center(), bounds.size().x.max(bounds.size().y), 0);
        tree
    }

    fn add(&mut self, bodies: &mut [(Point, f64)], middle: Point, width: f64, depth: u32) {
        let at = self.0.len();
        match *bodies {
            [] => return,
            [(center, mass), ..] if bodies.len() == 1 || depth == DEEPEST => {
                return self.0.push(Cell { center, mass, reach: 0.0, after: at + 1 });
            }
            _ => {}
        }
        let mass: f64 = bodies.iter().map(|body| body.1).sum();
        let center = bodies.iter().map(|&(point, mass)| point * mass).sum::<Point>() / mass;
        self.0.push(Cell { center, mass, reach: (FAR * width) * (FAR * width), after: 0 });
        for (half, x) in split(bodies, |point| point.x < middle.x) {
            for (quarter, y) in split(half, |point| point.y < middle.y) {
                self.add(quarter, middle + Point::new(x, y) * (width / 4.0), width / 2.0, depth + 1);
            }
        }
        self.0[at].after = self.0.len();
    }

    /// The push on a unit of mass at `point`, each being mass over distance, and how fast it changes with a move.
    pub fn repulsion(&self, point: Point) -> (Point, f64) {
        let (mut push, mut stiffness, mut at) = (Point::default(), 0.0, 0);
        while at < self.0.len() {
            let cell = &self.0[at];
            let (x, y) = (point.x - cell.center.x, point.y - cell.center.y);
            let square = x * x + y * y;
            if square < cell.reach {
                at += 1;
                continue;
            }
            if square > 0.0 {
                let strength = cell.mass / square;
                push.x += x * strength;
                push.y += y * strength;
                stiffness += strength;
            }
            at = cell.after;
        }
        (push, stiffness)
    }
}

/// Those that pass and those that fail, with -1 and 1 for their sides.
fn split(bodies: &mut [(Point, f64)], passes: impl Fn(Point) -> bool) -> [(&mut [(Point, f64)], f64); 2] {
    let mut passed = 0;
    for at in 0..bodies.len() {
        if passes(bodies[at].0) {
            bodies.swap(at, passed);
            passed += 1;
        }
    }
    let (low, high) = bodies.split_at_mut(passed);
    [(low, -1.0), (high, 1.0)]
}

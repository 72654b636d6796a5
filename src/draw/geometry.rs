//! Points and boxes in the plane. As in SVG, `y` grows downwards.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// Of length 1, and pointing right if this has no direction.
    pub fn direction(self) -> Self {
        let length = self.length();
        if length > 0.0 { self / length } else { Self::new(1.0, 0.0) }
    }

    /// Turned by a right angle.
    pub fn normal(self) -> Self {
        Self::new(-self.y, self.x)
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl AddAssign for Point {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}

impl Div<f64> for Point {
    type Output = Self;

    fn div(self, divisor: f64) -> Self {
        Self { x: self.x / divisor, y: self.y / divisor }
    }
}

impl Sum for Point {
    fn sum<I: Iterator<Item = Self>>(points: I) -> Self {
        points.fold(Self::default(), Add::add)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Rectangle {
    pub least: Point,
    pub greatest: Point,
}

impl Rectangle {
    pub fn around(center: Point, size: Point) -> Self {
        Self { least: center - size / 2.0, greatest: center + size / 2.0 }
    }

    /// The smallest that holds every disc.
    pub fn of_discs(discs: impl IntoIterator<Item = (Point, f64)>) -> Self {
        let squares =
            discs.into_iter().map(|(center, radius)| Self::around(center, Point::new(radius, radius) * 2.0));
        squares.reduce(Self::union).unwrap_or_default()
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            least: Point::new(self.least.x.min(other.least.x), self.least.y.min(other.least.y)),
            greatest: Point::new(
                self.greatest.x.max(other.greatest.x),
                self.greatest.y.max(other.greatest.y),
            ),
        }
    }

    pub fn size(self) -> Point {
        self.greatest - self.least
    }

    pub fn center(self) -> Point {
        (self.least + self.greatest) / 2.0
    }

    /// The area that it shares with `other`.
    pub fn overlap(self, other: Self) -> f64 {
        let width = self.greatest.x.min(other.greatest.x) - self.least.x.max(other.least.x);
        let height = self.greatest.y.min(other.greatest.y) - self.least.y.max(other.least.y);
        width.max(0.0) * height.max(0.0)
    }
}

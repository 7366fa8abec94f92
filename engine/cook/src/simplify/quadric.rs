//! Sums of squared linear functions of a position (Garland and Heckbert), and of the differences
//! between an attribute and its linear fields (Hoppe).

use std::ops::{AddAssign, Mul};

use glam::{DVec3, DVec4};

/// A weighted sum of squared linear functions.
#[derive(Clone, Copy, Default)]
pub(super) struct Quadric {
    /// The factors of the products in [`Place`].
    factors: [f64; 10],
    /// What a mean divides by.
    pub weight: f64,
}

/// A position with the products of its coordinates, ready for many quadrics.
#[derive(Clone, Copy)]
pub(super) struct Place([f64; 10]);

impl Place {
    #[inline]
    pub fn new(DVec3 { x, y, z }: DVec3) -> Self {
        Self([x, y, z, 1.0, x * x, y * y, z * z, x * y, y * z, z * x])
    }

    #[inline]
    fn homogeneous(&self) -> DVec4 {
        DVec4::from_slice(&self.0)
    }
}

impl Quadric {
    /// `weight` times the square of `function · (x, y, z, 1)`.
    #[inline]
    pub fn new(function: DVec4, weight: f64) -> Self {
        let DVec4 { x, y, z, w } = function;
        let (x2, y2, z2) = (2.0 * x, 2.0 * y, 2.0 * z);
        let mut factors =
            [x2 * w, y2 * w, z2 * w, w * w, x * x, y * y, z * z, x2 * y, y2 * z, z2 * x];
        factors.iter_mut().for_each(|factor| *factor *= weight);
        Self { factors, weight }
    }

    /// The squared distance to a plane with a normal of unit length.
    #[inline]
    pub fn plane(normal: DVec3, through: DVec3, weight: f64) -> Self {
        Self::new(normal.extend(-normal.dot(through)), weight)
    }

    #[inline]
    pub fn sum_at(&self, Place(products): &Place) -> f64 {
        // Two sums let the compiler use both halves of a vector register.
        let mut sums = [0.0; 2];
        for (f, p) in self.factors.as_chunks::<2>().0.iter().zip(products.as_chunks::<2>().0) {
            sums = [sums[0] + f[0] * p[0], sums[1] + f[1] * p[1]];
        }
        sums[0] + sums[1]
    }
}

impl AddAssign<&Quadric> for Quadric {
    #[inline]
    fn add_assign(&mut self, other: &Quadric) {
        self.factors.iter_mut().zip(&other.factors).for_each(|(own, other)| *own += other);
        self.weight += other.weight;
    }
}

/// A weighted sum of one attribute's linear fields. With the [`Quadric`] of the same fields, it
/// gives the weighted sum of their squared differences from any value.
#[derive(Clone, Copy, Default)]
pub(super) struct Field {
    function: DVec4,
    weight: f64,
}

impl Field {
    #[inline]
    pub fn new(function: DVec4, weight: f64) -> Self {
        Self { function: function.mul(weight), weight }
    }

    /// What `value` adds to the quadric's sum.
    #[inline]
    pub fn sum_at(&self, place: &Place, value: f64) -> f64 {
        value * (value * self.weight - 2.0 * self.function.dot(place.homogeneous()))
    }
}

impl AddAssign<&Field> for Field {
    #[inline]
    fn add_assign(&mut self, other: &Field) {
        self.function += other.function;
        self.weight += other.weight;
    }
}

//! Sums of squared linear functions of a position (Garland and Heckbert), and of the differences
//! between attributes and their linear fields (Hoppe).
//!
//! Each is a function of the offset from the point that holds it. Its terms are then no larger than
//! the edges around that point, and 32 bits resolve a thousandth of an edge.

use std::ops::AddAssign;

use glam::{Vec3A, Vec3Swizzles, Vec4};

/// A weighted sum of squared linear functions.
#[derive(Clone, Copy, Default)]
pub(super) struct Quadric {
    /// The factors of x², y² and z²; of xy, yz and zx; and of x, y and z.
    squares: Vec3A,
    products: Vec3A,
    linear: Vec3A,
    constant: f32,
    /// What a mean divides by.
    pub weight: f32,
}

impl Quadric {
    /// The squared distance to a plane through the point, whose normal has unit length.
    #[inline]
    pub fn plane(normal: Vec3A, weight: f32) -> Self {
        let weighted = normal * weight;
        let (squares, products) = (weighted * normal, 2.0 * weighted * normal.yzx());
        Self { squares, products, weight, ..Self::default() }
    }

    #[inline]
    pub fn sum_at(&self, offset: Vec3A) -> f32 {
        offset.dot(self.squares * offset + self.products * offset.yzx() + self.linear)
            + self.constant
    }

    /// The same sum, for the point at an offset to hold.
    #[inline]
    pub fn moved(&self, offset: Vec3A) -> Self {
        let mixed = self.products * offset.yzx() + (self.products * offset).zxy();
        let linear = self.linear + 2.0 * self.squares * offset + mixed;
        Self { linear, constant: self.sum_at(offset), ..*self }
    }
}

impl AddAssign<&Quadric> for Quadric {
    #[inline]
    fn add_assign(&mut self, other: &Quadric) {
        self.squares += other.squares;
        self.products += other.products;
        self.linear += other.linear;
        self.constant += other.constant;
        self.weight += other.weight;
    }
}

/// The weighted, squared differences between the linear fields of four channels and any values.
/// Those are given as their change from the values at the point.
#[derive(Clone, Copy, Default)]
pub(super) struct Fields {
    /// The sum without any change.
    quadric: Quadric,
    /// Weighted sums for each channel: of its slope along each axis, and of its miss at the point.
    slopes: [Vec4; 3],
    misses: Vec4,
    weights: Vec4,
}

impl Fields {
    /// Those of a triangle at the point.
    #[inline]
    pub fn new([x, y, z]: [Vec4; 3], weights: Vec4, area: f32) -> Self {
        let slopes = [x * weights, y * weights, z * weights];
        let quadric = Quadric {
            squares: Vec3A::new(slopes[0].dot(x), slopes[1].dot(y), slopes[2].dot(z)),
            products: 2.0 * Vec3A::new(slopes[0].dot(y), slopes[1].dot(z), slopes[2].dot(x)),
            weight: area,
            ..Quadric::default()
        };
        Self { quadric, slopes, misses: Vec4::ZERO, weights }
    }

    pub fn area(&self) -> f32 {
        self.quadric.weight
    }

    #[inline]
    fn misses_at(&self, offset: Vec3A) -> Vec4 {
        let [x, y, z] = self.slopes;
        x * offset.x + y * offset.y + z * offset.z + self.misses
    }

    #[inline]
    pub fn sum_at(&self, offset: Vec3A, change: Vec4) -> f32 {
        self.quadric.sum_at(offset)
            + change.dot(self.weights * change - 2.0 * self.misses_at(offset))
    }

    /// The same sum, for the point at an offset to hold, whose values differ by `change`.
    #[inline]
    pub fn moved(&self, offset: Vec3A, change: Vec4) -> Self {
        let (mut quadric, [x, y, z]) = (self.quadric.moved(offset), self.slopes);
        quadric.linear -= 2.0 * Vec3A::new(x.dot(change), y.dot(change), z.dot(change));
        quadric.constant = self.sum_at(offset, change);
        Self { quadric, misses: self.misses_at(offset) - self.weights * change, ..*self }
    }
}

impl AddAssign<&Fields> for Fields {
    #[inline]
    fn add_assign(&mut self, other: &Fields) {
        self.quadric += &other.quadric;
        (0..3).for_each(|axis| self.slopes[axis] += other.slopes[axis]);
        self.misses += other.misses;
        self.weights += other.weights;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_is_the_same_from_whichever_point_holds_it() {
        let slopes =
            [Vec4::new(1.0, -2.0, 0.5, 0.0), Vec4::splat(0.3), Vec4::new(0.0, 1.0, 2.0, 3.0)];
        let weights = Vec4::new(1.0, 2.0, 3.0, 4.0);
        let steps = [
            (Vec3A::new(1.0, 2.0, -1.5), Vec4::new(0.5, -1.0, 2.0, 1.0)),
            (Vec3A::new(-0.5, 0.7, 2.0), Vec4::new(1.5, 0.2, -1.0, 0.0)),
            (Vec3A::new(0.3, -1.0, 0.4), Vec4::new(-0.5, 0.6, 0.1, 2.0)),
        ];
        let (mut fields, mut misses) = (Fields::new(slopes, weights, 1.0), Vec4::ZERO);
        for (offset, change) in steps {
            misses += slopes[0] * offset.x + slopes[1] * offset.y + slopes[2] * offset.z - change;
            let (sum, wanted) = (fields.sum_at(offset, change), weights.dot(misses * misses));
            assert!((sum - wanted).abs() < 1e-3, "{sum} for {wanted}");
            fields = fields.moved(offset, change);
        }
    }
}

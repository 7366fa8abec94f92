//! People who walk up and down the street.

use sastrugi::glam::dvec3;
use sastrugi::{Loader, Result, Scene};

use crate::crowd::{Walkers, Way};

/// The snow that stays under a boot.
const PACKED: f64 = 0.05;
/// Each one's X, the Z that it walks from and to, the share of that which it has behind it, and its pace.
const WALKS: [[f64; 5]; 5] = [
    [0.3, -16.0, 36.0, 0.72, 0.9],
    [1.0, -16.0, 36.0, 0.712, 0.9],
    [2.9, 36.0, -16.0, 0.42, 1.0],
    [-1.9, -16.0, 15.0, 0.55, 1.1],
    [-3.0, 15.0, -16.0, 0.2, 0.85],
];

pub fn add(scene: &mut Scene, loader: &Loader) -> Result<Walkers> {
    let way = |[x, from, to, share, pace]: [f64; 5]| Way {
        start: dvec3(x, PACKED, from),
        along: dvec3(0.0, 0.0, to - from),
        share,
        pace,
    };
    Walkers::add(scene, loader, WALKS.into_iter().map(way), true)
}

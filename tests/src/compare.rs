//! Pictures, and how far two of them are apart. Empty sky never counts as agreement.

/// Pixels in rows, the top row first. As depth, a pixel is covered when it is finite.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture<T> {
    /// Width and height.
    pub size: [u32; 2],
    /// Width times height of them.
    pub pixels: Vec<T>,
}

impl<T> Picture<T> {
    /// The pixel in column `x` and row `y`, if there is one.
    pub fn get(&self, x: i32, y: i32) -> Option<&T> {
        let [width, height] = self.size.map(u32::cast_signed);
        let inside = (0..width).contains(&x) && (0..height).contains(&y);
        inside.then(|| &self.pixels[(y * width + x) as usize])
    }

    /// Every column and row, in the pixels' order.
    pub fn places(&self) -> impl Iterator<Item = (i32, i32)> + use<T> {
        let [width, height] = self.size.map(u32::cast_signed);
        (0..height).flat_map(move |y| (0..width).map(move |x| (x, y)))
    }

    /// The picture with `f` applied to each pixel.
    pub fn map<U>(&self, f: impl FnMut(&T) -> U) -> Picture<U> {
        Picture { size: self.size, pixels: self.pixels.iter().map(f).collect() }
    }
}

impl Picture<f32> {
    /// How many pixels are covered.
    pub fn covered(&self) -> usize {
        self.pixels.iter().filter(|depth| depth.is_finite()).count()
    }

    fn covers(&self, x: i32, y: i32) -> Option<bool> {
        self.get(x, y).map(|depth| depth.is_finite())
    }
}

/// How two depth pictures compare.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Agreement {
    /// Pixels that both cover at the same depth.
    pub same: usize,
    /// Pixels that both cover at different depths.
    pub different: usize,
    /// Pixels that only the reference covers.
    pub missing: usize,
    /// Pixels that only the other picture covers.
    pub extra: usize,
}

impl Agreement {
    /// Pixels that either picture covers.
    pub fn covered(&self) -> usize {
        self.same + self.different + self.missing + self.extra
    }

    /// The share of those that agree; 0 when there are none.
    pub fn share(&self) -> f64 {
        self.same as f64 / self.covered().max(1) as f64
    }
}

/// Compares depths, which may differ by `tolerance` times the reference's.
pub fn depths(actual: &Picture<f32>, reference: &Picture<f32>, tolerance: f32) -> Agreement {
    assert_eq!(actual.size, reference.size);
    let mut agreement = Agreement::default();
    for (&a, &r) in actual.pixels.iter().zip(&reference.pixels) {
        assert!(!a.is_nan(), "a depth is NaN");
        match (a.is_finite(), r.is_finite()) {
            (true, true) if (a - r).abs() <= tolerance * r => agreement.same += 1,
            (true, true) => agreement.different += 1,
            (false, true) => agreement.missing += 1,
            (true, false) => agreement.extra += 1,
            (false, false) => {}
        }
    }
    agreement
}

/// For each pixel on either picture's outline, the distance to the other's outline, in pixels and
/// in rising order. An outline is the covered pixels that have an empty one beside them.
///
/// A chink that is under three pixels wide everywhere and enclosed by the mesh opens or closes when
/// its sides move by one pixel, however far the next outline is. So nothing is measured from one.
pub fn silhouette_distances(a: &Picture<f32>, b: &Picture<f32>) -> Vec<f32> {
    let outline = |picture: &Picture<f32>| -> Vec<(i32, i32)> {
        let beside_sky =
            |x, y| SIDES.iter().any(|(dx, dy)| picture.covers(x + dx, y + dy) == Some(false));
        picture
            .places()
            .filter(|&(x, y)| picture.covers(x, y) == Some(true) && beside_sky(x, y))
            .collect()
    };
    let distance = |(x, y): (i32, i32), to: &[(i32, i32)]| {
        let squares = to.iter().map(|(u, v)| (x - u).pow(2) + (y - v).pow(2));
        squares.min().map_or(f32::INFINITY, |square| (square as f32).sqrt())
    };
    let [from_a, from_b] = [a, b].map(|picture| outline(&without_chinks(picture)));
    let (a, b) = (outline(a), outline(b));
    let from_a = from_a.into_iter().map(|place| distance(place, &b));
    let both_ways = from_a.chain(from_b.into_iter().map(|place| distance(place, &a)));
    let mut distances: Vec<f32> = both_ways.collect();
    distances.sort_by(f32::total_cmp);
    distances
}

/// Covers the empty pixels that are not joined to an empty square of 3 by 3.
fn without_chinks(picture: &Picture<f32>) -> Picture<f32> {
    let is_wide = |&(x, y): &(i32, i32)| {
        (0..9).all(|at| picture.covers(x + at % 3 - 1, y + at / 3 - 1) != Some(true))
    };
    let mut filled = Picture { size: picture.size, pixels: vec![1.0f32; picture.pixels.len()] };
    let mut open: Vec<_> = picture.places().filter(is_wide).collect();
    while let Some((x, y)) = open.pop() {
        if picture.covers(x, y) == Some(false) && filled.covers(x, y) == Some(true) {
            filled.pixels[(y * picture.size[0] as i32 + x) as usize] = f32::INFINITY;
            open.extend(SIDES.map(|(dx, dy)| (x + dx, y + dy)));
        }
    }
    filled
}

/// Empty pixels whose four neighbours are covered. A convex shape has none.
pub fn pinholes(depth: &Picture<f32>) -> Vec<(i32, i32)> {
    let enclosed = |x, y| SIDES.iter().all(|(dx, dy)| depth.covers(x + dx, y + dy) == Some(true));
    depth.places().filter(|&(x, y)| depth.covers(x, y) == Some(false) && enclosed(x, y)).collect()
}

/// Pixels that `actual` leaves empty although `reference` covers all within `margin` of them.
pub fn holes(actual: &Picture<f32>, reference: &Picture<f32>, margin: i32) -> Vec<(i32, i32)> {
    let span = |center: i32| center - margin..=center + margin;
    let inside = |x, y| span(y).all(|y| span(x).all(|x| reference.covers(x, y) != Some(false)));
    actual.places().filter(|&(x, y)| actual.covers(x, y) == Some(false) && inside(x, y)).collect()
}

const SIDES: [(i32, i32); 4] = [(1, 0), (-1, 0), (0, 1), (0, -1)];

//! A board of hexagonal tiles, and the heights and layers that follow from it.

use rayon::prelude::*;
use sastrugi::glam::{IVec2, UVec2, Vec2, ivec2, vec2};
use sastrugi::{Heightmap, LayerMap, Result};

use crate::content::noise::Fractal;
use crate::content::rock::smoothstep;

/// North is up. Every other row is shifted right by half a tile.
const TILES: &str = "
. . . . . . . . . . . . . . . . . . . . . . . . .
 . . . . . . . . . . . . . . . . . . . . . . . . .
. . . . . . . . . w w . . . . w w m . . . . . . .
 . . . . . . w w w M w w . w w M w m m . . . . . .
. . . . . m w w M M M M w w w M M w f f . . w . .
 . . . m m f w w w M M M M M M w w f t f . w M . .
. . . m f t f m w w w M M w w w m f f m . . w . .
 . . . f f f m m m w w w w m m j j m . . . . . . .
. . . . m f m . m m f f m m j j j j j . . . . . .
 . . . . . m . . m f t f f j j j M j j j . . . . .
. . j . . . . . m m f f m j j j M M j j j . . . .
 . j j . . . j j m m m m j j j j j j j j j . . . .
. . j . . j j j j m . . j j j j j j j j m m . . .
 . . . . j j M j j j . . j j m f j j j m t f . . .
. . . . j j j j j j . . . j f t m j j . m f . . .
 . . . . j j j j . . . . . m m j j j . . . . . . .
. . . . . j j . . . j . . . . j j . . . . . . . .
 . . . . . . . . . j j . . . . . . . . j j . . . .
. . . . . . . . . . . . . . . . . . . j . . . . .
 . . . . . . . . . . . . . . . . . . . . . . . . .
. . . . . . . . . . . . . . . . . . . . . . . . .
 . . . . . . . . . . . . . . . . . . . . . . . . .";

/// From a tile's centre to its neighbour's, in metres. `ground.glsl` has the same.
const PITCH: f32 = 42.0;
const ROW_PITCH: f32 = PITCH * 0.866_025_4;
/// A tile shapes the ground up to this far from its centre.
const REACH: f32 = 80.0;
pub const SAMPLES: UVec2 = UVec2::new(513, 385);
pub const SPACING: f32 = 2.0;
/// Above the sea. All plains lie at this height, so they merge into a few triangles.
pub const PLAIN_HEIGHT: f32 = 1.6;

/// The terrain's layers, after the first, which rises from the open sea to the land.
pub const FIELDS: u32 = 1;
pub const JUNGLE: u32 = 2;
pub const WOODS: u32 = 3;
pub const TOWN: u32 = 4;
pub const MEADOW: u32 = 5;
const LAYERS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum Tile {
    Sea,
    Meadow,
    Fields,
    Town,
    Jungle,
    Woods,
    Mountain,
}

impl Tile {
    pub const ALL: [(Self, &str, &str); 7] = [
        (Self::Sea, ".", "sea"),
        (Self::Meadow, "m", "meadow"),
        (Self::Fields, "f", "fields"),
        (Self::Town, "t", "town"),
        (Self::Jungle, "j", "jungle"),
        (Self::Woods, "w", "woods"),
        (Self::Mountain, "M", "mountain"),
    ];

    fn layer(self) -> Option<u32> {
        match self {
            Self::Sea => None,
            Self::Meadow => Some(MEADOW),
            Self::Fields => Some(FIELDS),
            Self::Town => Some(TOWN),
            Self::Jungle => Some(JUNGLE),
            Self::Woods | Self::Mountain => Some(WOODS),
        }
    }
}

fn center(tile: IVec2) -> Vec2 {
    vec2((tile.x as f32 + 0.5 * (tile.y & 1) as f32) * PITCH, tile.y as f32 * ROW_PITCH)
}

/// All tiles within [`REACH`] of a place, and a few more.
fn tiles_around(at: Vec2) -> impl Iterator<Item = IVec2> + Clone {
    let middle = (at / vec2(PITCH, ROW_PITCH)).round().as_ivec2();
    (0..25).map(move |index| middle + ivec2(index % 5, index / 5) - 2)
}

pub struct Board {
    rows: Vec<Vec<Tile>>,
    wobble: Fractal,
    hills: Fractal,
    ridges: [Fractal; 4],
}

impl Board {
    pub fn new() -> Self {
        let tile =
            |mark: &str| Tile::ALL.iter().find(|it| it.1 == mark).map_or(Tile::Sea, |it| it.0);
        let row = |line: &str| line.split_whitespace().map(tile).collect();
        Self {
            rows: TILES.lines().skip(1).map(row).collect(),
            wobble: Fractal::new(1, 0.022, 3),
            hills: Fractal::new(2, 0.017, 2),
            ridges: [0, 1, 2, 3].map(|i| Fractal::new(3 + i, 0.011 * 2.2f32.powi(i as i32), 1)),
        }
    }

    fn tile(&self, at: IVec2) -> Tile {
        let row = self.rows.get(at.y as usize);
        row.and_then(|row| row.get(at.x as usize)).copied().unwrap_or(Tile::Sea)
    }

    /// Changes the tile at a place, and returns the first and the last sample that this may alter.
    /// The outer rings stay sea, to meet the ocean around the map.
    pub fn paint(&mut self, at: Vec2, tile: Tile) -> Option<[UVec2; 2]> {
        let distance = |tile: &IVec2| center(*tile).distance(at);
        let nearest = tiles_around(at).min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        let (middle, last) = (center(nearest) / SPACING, (SAMPLES - 1).as_vec2());
        let reach = (REACH + 10.0) / SPACING;
        if middle.min(last - middle).min_element() < reach || self.tile(nearest) == tile {
            return None;
        }
        self.rows[nearest.y as usize][nearest.x as usize] = tile;
        Some([middle - reach, middle + reach].map(|corner| corner.as_uvec2()))
    }

    /// The samples from `first` to `last`, and a texel of layers for each cell between them.
    pub fn rectangle(&self, [first, last]: [UVec2; 2]) -> Result<(Heightmap, LayerMap)> {
        let places = |size: UVec2, shift: f32| {
            let place = move |i| (first + UVec2::new(i % size.x, i / size.x)).as_vec2() + shift;
            (0..size.element_product())
                .into_par_iter()
                .map(move |i| self.ground(place(i) * SPACING))
        };
        let cells = last - first;
        let heights = places(cells + 1, 0.0).map(|(height, _)| height).collect();
        let weights = places(cells, 0.5).flat_map_iter(|(_, weights)| weights).collect();
        Ok((
            Heightmap::new((cells + 1).into(), heights)?,
            LayerMap::from_weights(cells.into(), LAYERS as u32, weights)?,
        ))
    }

    fn ground(&self, at: Vec2) -> (f32, [u8; LAYERS]) {
        if tiles_around(at).all(|tile| self.tile(tile) == Tile::Sea) {
            return (0.0, [0; LAYERS]);
        }
        let point = at.extend(0.0);
        let bent = at + 8.0 * vec2(self.wobble.at(point), self.wobble.at(point + 300.0));
        let mut tiles = tiles_around(at).map(|it| (self.tile(it), center(it).distance(bent)));
        let tiles: [_; 25] = std::array::from_fn(|_| tiles.next().unwrap_or((Tile::Sea, REACH)));
        // The share of the ground within `reach` that is of some tiles, the nearer counting for more.
        let share = |reach: f32, counts: &dyn Fn(Tile) -> bool| {
            let (mut part, mut all) = (0.0, 0.0);
            for (tile, distance) in tiles.into_iter().filter(|&(_, distance)| distance < reach) {
                let weight = (1.0 - (distance / reach).powi(2)).powi(2);
                (part, all) = (part + if counts(tile) { weight } else { 0.0 }, all + weight);
            }
            part / all
        };

        let is_land = |tile| tile != Tile::Sea;
        let (land, shelf) = (share(44.0, &is_land), share(REACH - 10.0, &is_land));
        let inland = smoothstep(0.3, 0.8, land);
        let hills = share(40.0, &|tile| matches!(tile, Tile::Woods | Tile::Mountain));
        let massif = share(58.0, &|tile| tile == Tile::Mountain);
        let mut rise = PLAIN_HEIGHT;
        if hills + massif > 0.0 {
            // Each octave's ridges grow on the ones before, which leaves the valleys smooth.
            let octave = |(sum, gain): (f32, f32), noise: &Fractal| {
                let ridge = (1.0 - noise.at(point).abs()).powi(2);
                (sum + gain * ridge, gain * (0.25 + 0.25 * ridge))
            };
            let (ridges, _) = self.ridges.iter().fold((0.0, 1.0), octave);
            rise += hills * (6.0 + 5.0 * self.hills.at(point));
            rise += massif.powf(1.15) * (42.0 + 30.0 * ridges);
        }

        // The shore is at 0.8.
        let offshore = 0.5 * shelf.sqrt() + 0.3;
        let coast = offshore * smoothstep(0.0, 0.25, shelf.sqrt());
        let mut weights =
            [coast + (0.8 - coast) * (land / 0.3).min(1.0) + 0.4 * (land - 0.3).max(0.0); LAYERS];
        for (layer, weight) in (0..).zip(&mut weights).skip(1) {
            *weight = share(28.0, &|tile| tile.layer() == Some(layer));
        }
        (inland * rise, weights.map(|weight| (255.0 * weight).round() as u8))
    }
}

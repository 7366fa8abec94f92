//! The corpus's tile sets, read and checked without the solver's code.
//!
//! A file lists each pair once, and means all its turns and mirror images too. Its turns are
//! anticlockwise, and a tile's weight holds for each of its turns.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::path::Path;

use glam::IVec2;

/// The sets in the corpus's `wfc` folder.
pub const NAMES: [&str; 5] = ["Knots", "Castle", "Circuit", "Summer", "Rooms"];

/// A tile in one of its turns.
pub struct Variant {
    /// The tile's.
    pub name: String,
    /// Clockwise.
    pub turns: u8,
    /// How many distinct turns the tile has.
    pub rotations: u8,
    /// Of this turn alone.
    pub weight: f64,
    /// The variant that a quarter turn anticlockwise makes of it.
    turned: usize,
    /// The variant that swapping left and right makes of it.
    mirrored: usize,
}

/// A set with every allowed pair spelt out.
pub struct PairSet {
    /// Pairs are indices into these.
    pub variants: Vec<Variant>,
    /// Along X and along Z: the variant at the lower coordinate, and the one at the higher.
    pub pairs: [BTreeSet<[usize; 2]>; 2],
}

impl PairSet {
    /// Panics on a file that is not such a set.
    pub fn load(path: &Path) -> Self {
        let text = std::fs::read_to_string(path).expect("the set can be read");
        let document = roxmltree::Document::parse(&text).expect("the set is XML");
        let children = |tag: &str| {
            let parent = document.descendants().find(|node| node.has_tag_name(tag));
            parent.expect("the set is whole").children().filter(|node| node.is_element())
        };

        let (mut variants, mut firsts) = (Vec::new(), HashMap::new());
        for tile in children("tiles") {
            let name = tile.attribute("name").expect("a tile has a name");
            let mirrors: &[usize] = match tile.attribute("symmetry") {
                Some("L") => &[1, 0, 3, 2],
                Some("T") => &[0, 3, 2, 1],
                Some("I") => &[0, 1],
                Some("\\") => &[1, 0],
                _ => &[0],
            };
            let (first, count) = (variants.len(), mirrors.len());
            firsts.insert(name, first);
            variants.extend(mirrors.iter().enumerate().map(|(index, mirror)| Variant {
                name: name.into(),
                turns: ((count - index) % count) as u8,
                rotations: count as u8,
                weight: tile.attribute("weight").map_or(1.0, |w| w.parse().expect("a weight")),
                turned: first + (index + 1) % count,
                mirrored: first + mirror,
            }));
        }

        let turned =
            |variant: usize, times: usize| (0..times).fold(variant, |v, _| variants[v].turned);
        let mut pairs = [BTreeSet::new(), BTreeSet::new()];
        for neighbor in children("neighbors") {
            let [left, right] = ["left", "right"].map(|side| {
                let mut words = neighbor.attribute(side).expect("a pair has two sides").split(' ');
                let first = firsts[words.next().unwrap_or_default()];
                turned(first, words.next().map_or(0, |turns| turns.parse().expect("turns")))
            });
            for [a, b] in [[left, right], [variants[right].mirrored, variants[left].mirrored]] {
                pairs[0].extend([[a, b], [turned(b, 2), turned(a, 2)]]);
                pairs[1].extend([[turned(b, 1), turned(a, 1)], [turned(a, 3), turned(b, 3)]]);
            }
        }
        Self { variants, pairs }
    }

    /// As a tile set file. It lists the pairs along X alone, so those along Z check its turning.
    pub fn to_toml(&self) -> String {
        let mut text = String::new();
        for Variant { name, rotations, weight, .. } in self.variants.iter().filter(|v| v.turns == 0)
        {
            let weight = weight * f64::from(*rotations);
            let _ = writeln!(text, "[[tiles]]\nname = {name:?}");
            let _ = writeln!(text, "rotations = {rotations}\nweight = {weight}");
        }
        for pair in &self.pairs[0] {
            let [left, right] =
                pair.map(|v| format!("{} {}", self.variants[v].name, self.variants[v].turns));
            let _ = writeln!(text, "[[neighbors]]\nleft = {left:?}\nright = {right:?}");
        }
        text
    }

    /// The variant of a tile with these clockwise turns.
    pub fn find(&self, (name, turns): (&str, u8)) -> usize {
        let found = self.variants.iter().position(|v| v.name == name && v.turns == turns);
        found.expect("the set has this variant")
    }

    /// How many neighbours among `tiles`, which are variants by (x, z), are no allowed pair.
    pub fn mismatches(&self, tiles: &HashMap<IVec2, usize>) -> usize {
        let along = |(pairs, step): (&BTreeSet<[usize; 2]>, IVec2)| {
            let neighbors =
                tiles.iter().filter_map(|(&at, &a)| Some([a, *tiles.get(&(at + step))?]));
            neighbors.filter(|pair| !pairs.contains(pair)).count()
        };
        self.pairs.iter().zip(IVec2::AXES).map(along).sum()
    }
}

/// The cells of a square, as (x, z).
pub fn square(side: i32) -> Vec<IVec2> {
    (0..side * side).map(|index| IVec2::new(index % side, index / side)).collect()
}

/// What of a square is left when discs of radius 0 to 7 have taken about a tenth of it. `below(n)`
/// gives a random number below n.
pub fn square_with_holes(side: i32, mut below: impl FnMut(usize) -> usize) -> Vec<IVec2> {
    let mut cells = square(side);
    while cells.len() as i32 > side * side * 9 / 10 {
        let (center, radius) = (cells[below(cells.len())], below(8) as i32);
        cells.retain(|cell| cell.distance_squared(center) > radius * radius);
    }
    cells
}

/// Whether a cell of a square is on its border or, by chance, among 1% of the others.
pub fn is_pinned(cell: IVec2, side: i32, mut below: impl FnMut(usize) -> usize) -> bool {
    cell.min_element() == 0 || cell.max_element() == side - 1 || below(100) == 0
}

//! Chooses the square patches that make up the snow's surface for a view.
//!
//! A patch is split where it holds trails, or strays from the ground or the mask, by more than the
//! camera allows. Neighbours differ by at most one level, so that their edges can be stitched.

use std::collections::{HashMap, HashSet};

use glam::{DVec2, DVec3, I64Vec2, Vec3Swizzles};
use rayon::prelude::*;

use super::cover::Cover;
use super::tile::{CHUNK_BITS, Span, TILE_SIDE};
use super::trails::Trails;
use crate::PlacedView;
use crate::camera::Lens;

/// Cells along a side of a patch. One of level 0 is a tile of the trail map.
pub(super) const CELLS: i64 = TILE_SIDE;
/// Toward -X, +X, -Z and +Z.
pub(super) const SIDES: [I64Vec2; 4] = [I64Vec2::NEG_X, I64Vec2::X, I64Vec2::NEG_Y, I64Vec2::Y];

/// The next three are in multiples of `lod.pixel_error`: the widest cell that holds trails, how far
/// a patch may stray, and the width below which that is let be.
const TRAIL_CELL_PX: f64 = 5.0;
const ERROR_PX: f64 = 1.5;
const FINEST_CELL_PX: f64 = 12.0;
/// Far snow is raised by this much, or the terrain's own coarse levels would show through.
const LIFT_PX: f64 = 2.0;
const MIN_PIXEL_ERROR: f64 = 0.125;
/// More splits than this are avoided by allowing more error.
const MAX_SPLITS: usize = 400;
/// Snow without an end reaches at least this many metres from the camera.
const HORIZON: f64 = 5000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    /// Its cells are `1 << level` texels wide.
    pub level: u32,
    pub at: I64Vec2,
}

impl Node {
    pub fn first_texel(self) -> I64Vec2 {
        (self.at << self.level) * CELLS
    }

    pub fn cell_size(self, cover: &Cover) -> f64 {
        cover.texel_size * (1u64 << self.level) as f64
    }

    /// Vertices lie at the centres of texels. This one is so many cells from the first.
    pub fn point(self, cover: &Cover, cells: DVec2) -> DVec2 {
        (self.first_texel().as_dvec2() + cells * (1u64 << self.level) as f64 + 0.5)
            * cover.texel_size
    }

    fn corners(self, cover: &Cover) -> [DVec2; 2] {
        [0.0, CELLS as f64].map(|cells| cover.clamp(self.point(cover, DVec2::splat(cells))))
    }

    fn parent(self) -> Self {
        Self { level: self.level + 1, at: self.at >> 1 }
    }

    fn beside(self, side: I64Vec2) -> Self {
        Self { at: self.at + side, ..self }
    }

    fn children(self) -> impl Iterator<Item = Self> {
        let children = Span { min: self.at * 2, max: self.at * 2 + 1 };
        children.iter().map(move |at| Self { level: self.level - 1, at })
    }
}

/// All that decides a patch's mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Leaf {
    pub node: Node,
    /// On which of [`SIDES`] its neighbour is coarser.
    pub meets_coarser: [bool; 4],
    /// It is raised by 2 to the power of half of this, in metres.
    pub lift: Option<i32>,
}

/// What is known of a node whatever the view.
#[derive(Clone, Copy, Debug)]
pub(super) struct Relief {
    heights: [f64; 2],
    /// How far the snow between its vertices is from its triangles.
    error: f64,
}

impl Relief {
    fn of(node: Node, cover: &Cover) -> Self {
        if cover.is_flat() {
            return Self { heights: [cover.snow.depth.into(); 2], error: 0.0 };
        }
        const SIDE: i64 = 2 * CELLS + 1;
        let points = Span { min: I64Vec2::ZERO, max: I64Vec2::splat(SIDE - 1) };
        let height = |at: I64Vec2| {
            let at = cover.clamp(node.point(cover, at.as_dvec2() / 2.0));
            cover.ground(at) + cover.thickness(at)
        };
        let heights: Vec<f64> = points.iter().map(height).collect();
        let known = |at: I64Vec2| heights[(at.y * SIDE + at.x) as usize];
        let miss =
            |at: I64Vec2| (known(at) - known(at - (at & 1)).midpoint(known(at + (at & 1)))).abs();
        let range = |[low, high]: [f64; 2], &y: &f64| [low.min(y), high.max(y)];
        Self {
            heights: heights.iter().fold([f64::MAX, f64::MIN], range),
            error: points.iter().map(miss).fold(0.0, f64::max),
        }
    }
}

/// How finely the camera sees things.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Eye {
    pub position: DVec3,
    /// Pixels for a metre at a distance of 1, over the allowed error.
    focal_px: f64,
    /// An orthographic view's axis, and half of its diagonal.
    beam: Option<(DVec3, f64)>,
    /// The chunks whose trails are drawn.
    window: Span,
}

impl Eye {
    pub fn new(view: &PlacedView, window: Span) -> Self {
        let (camera, pixel_error) = (&view.camera, view.settings.lod.pixel_error);
        let size = view.detail_size.to_array().map(|side| side.max(1));
        let lens = Lens::of(camera.clip_from_view(size));
        let radius = lens.scale.as_dvec2().recip().length() / 2.0;
        let beam = (!lens.is_perspective).then(|| (camera.forward().as_dvec3(), radius));
        let focal_px = f64::from(size[1]) * f64::from(lens.scale.y)
            / f64::from(pixel_error).max(MIN_PIXEL_ERROR);
        Self { position: camera.position, focal_px, beam, window }
    }

    /// Whether patches that were chosen for `other` still serve.
    pub fn is_near(&self, other: &Self, metres: f64) -> bool {
        self.position.distance(other.position) <= metres
            && (self.focal_px, self.beam, self.window) == (other.focal_px, other.beam, other.window)
    }

    /// The distance to a box, and the most pixels that a metre in it spans.
    fn look(&self, [min, max]: [DVec3; 2]) -> (f64, f64) {
        let distance = self.position.clamp(min, max).distance(self.position);
        let Some((axis, radius)) = self.beam else {
            return (distance, self.focal_px / distance.max(0.25));
        };
        let off_axis = (min.midpoint(max) - self.position).reject_from_normalized(axis).length();
        let aside = (off_axis - min.distance(max) / 2.0).max(0.0);
        (aside, self.focal_px * (radius / aside).min(1.0).powi(2))
    }
}

pub(super) struct Quadtree<'a> {
    cover: &'a Cover<'a>,
    eyes: &'a [Eye],
    trails: &'a Trails,
    /// The nodes from a chunk's size up that hold trails within the window.
    trodden: HashSet<Node>,
    roots: Span,
    root_level: u32,
    /// Those that this tree has looked at, and those that the last one did.
    pub reliefs: HashMap<Node, Relief>,
    old_reliefs: HashMap<Node, Relief>,
    split: HashSet<Node>,
}

impl<'a> Quadtree<'a> {
    pub fn new(
        cover: &'a Cover,
        eyes: &'a [Eye],
        trails: &'a Trails,
        old_reliefs: HashMap<Node, Relief>,
    ) -> Self {
        let places = eyes.iter().map(|eye| eye.position.xz());
        let low = places.clone().fold(DVec2::MAX, DVec2::min);
        let high = places.fold(DVec2::MIN, DVec2::max);
        let area = cover.area.unwrap_or([low - HORIZON, high + HORIZON]);
        let endless = HORIZON.max((high - low).max_element());
        let side = cover.area.map_or(endless, |[min, max]| (max - min).max_element());
        let root_level = (side / (cover.texel_size * CELLS as f64)).log2().ceil().max(0.0) as u32;
        let texels = Span::covering(area.map(|at| at - cover.texel_size / 2.0), cover.texel_size);

        let chunks =
            eyes.iter().flat_map(|eye| eye.window.iter()).filter(|&chunk| trails.has_chunk(chunk));
        let levels = CHUNK_BITS..=root_level.max(CHUNK_BITS);
        let above = |chunk: I64Vec2| {
            levels.clone().map(move |level| Node { level, at: chunk >> (level - CHUNK_BITS) })
        };
        Self {
            cover,
            eyes,
            trails,
            trodden: chunks.flat_map(above).collect(),
            roots: texels.tiles().coarsened(root_level),
            root_level,
            reliefs: HashMap::new(),
            old_reliefs,
            split: HashSet::new(),
        }
    }

    pub fn has_trails(&self, node: Node) -> bool {
        let Some(up) = CHUNK_BITS.checked_sub(node.level) else {
            return self.trodden.contains(&node);
        };
        self.trodden.contains(&Node { level: CHUNK_BITS, at: node.at >> up })
            && self.trails.has_any(node.at << node.level, node.level)
    }

    fn exists(&self, node: Node) -> bool {
        let [min, max] = node.corners(self.cover);
        min.cmplt(max).all() && self.roots.contains(node.at >> (self.root_level - node.level))
    }

    fn root_nodes(&self) -> impl Iterator<Item = Node> {
        let roots = self.roots.iter().map(|at| Node { level: self.root_level, at });
        roots.filter(|&root| self.exists(root))
    }

    fn measure(&mut self, nodes: &[Node]) {
        let unknown = nodes.iter().filter(|node| !self.reliefs.contains_key(node));
        let (old, new): (Vec<Node>, _) =
            unknown.partition(|node| self.old_reliefs.contains_key(node));
        self.reliefs.extend(old.into_iter().map(|node| (node, self.old_reliefs[&node])));
        self.reliefs
            .par_extend(new.into_par_iter().map(|node| (node, Relief::of(node, self.cover))));
    }

    fn look(&self, node: Node) -> (f64, f64) {
        let ([min, max], [low, high]) = (node.corners(self.cover), self.reliefs[&node].heights);
        let bounds = [DVec3::new(min.x, low, min.y), DVec3::new(max.x, high, max.y)];
        let looks = self.eyes.iter().map(|eye| eye.look(bounds));
        looks.fold((f64::INFINITY, 0.0), |most, (distance, px)| {
            (distance.min(most.0), px.max(most.1))
        })
    }

    fn is_too_coarse(&self, node: Node, slack: f64) -> bool {
        let (cell, (distance, px_per_metre)) = (node.cell_size(self.cover), self.look(node));
        let (cell_px, error_px) = (cell * px_per_metre, self.reliefs[&node].error * px_per_metre);
        // A wide patch rounds its heights coarsely, and its samples may miss a narrow feature.
        let widest = distance.max(4.0) * if self.cover.is_flat() { 16.0 } else { 3.0 };
        node.level > 0
            && (cell * CELLS as f64 > widest * slack
                || (cell_px > TRAIL_CELL_PX * slack && self.has_trails(node))
                || (cell_px > FINEST_CELL_PX && error_px > ERROR_PX * slack))
    }

    /// Returns whether that stayed within the budget.
    fn refine(&mut self, slack: f64) -> bool {
        self.split.clear();
        let mut row: Vec<Node> = self.root_nodes().collect();
        while !row.is_empty() {
            self.measure(&row);
            row.retain(|&node| self.is_too_coarse(node, slack));
            self.split.extend(&row);
            if self.split.len() > MAX_SPLITS {
                return false;
            }
            row = row.into_iter().flat_map(Node::children).filter(|&it| self.exists(it)).collect();
        }
        true
    }

    /// Gives each split node neighbours of its own size.
    fn balance(&mut self) {
        let mut pending: Vec<Node> = self.split.iter().copied().collect();
        while let Some(node) = pending.pop() {
            for beside in SIDES.map(|side| node.beside(side)) {
                if node.level < self.root_level
                    && self.exists(beside)
                    && self.split.insert(beside.parent())
                {
                    pending.push(beside.parent());
                }
            }
        }
    }

    fn lift(&self, node: Node) -> Option<i32> {
        let [low, high] = self.reliefs[&node].heights;
        let metres =
            (LIFT_PX / self.look(node).1).min(high - low) - f64::from(self.cover.snow.depth);
        (self.cover.has_terrain() && metres > 0.05).then(|| (2.0 * metres.log2()).ceil() as i32)
    }

    pub fn leaves(&mut self) -> Vec<Leaf> {
        let mut slack = 1.0;
        while !self.refine(slack) {
            slack *= 1.4;
        }
        self.balance();
        let all = self.root_nodes().chain(self.split.iter().flat_map(|node| node.children()));
        let mut nodes: Vec<Node> =
            all.filter(|it| !self.split.contains(it) && self.exists(*it)).collect();
        nodes.sort_by_key(|node| (node.level, node.at.y, node.at.x));
        self.measure(&nodes);
        let is_missing = |beside: Node| {
            beside.level < self.root_level
                && self.exists(beside)
                && !self.split.contains(&beside.parent())
        };
        let leaf = |node: Node| Leaf {
            node,
            meets_coarser: SIDES.map(|side| is_missing(node.beside(side))),
            lift: self.lift(node),
        };
        nodes.into_iter().map(leaf).collect()
    }
}

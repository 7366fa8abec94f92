//! The pieces of a kit, and the props that place them.

use std::f32::consts::FRAC_PI_2;
use std::path::PathBuf;

use glam::{DVec3, IVec3, Quat, Vec3};
use sastrugi_scene::node::{Node, Table};
use sastrugi_scene::{Result, Transform};

use crate::shape::{self, Shape, turn, turn_size};

/// Props measure in this many parts of a cell, so that they compare exactly. Every count up to 16
/// divides it.
const PARTS: i32 = 720_720;

/// How a piece fills a box along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fill {
    /// As many copies as come nearest, stretched by what is left.
    Repeat,
    Stretch,
    /// One copy at its own size.
    Keep,
}

/// Something that a zone can place: a grammar's piece, a tile, or one of a tile's further props.
#[derive(Clone, Debug)]
pub struct Piece {
    /// Its name in its file. Pieces of different files may share one.
    pub name: String,
    /// Its model file, if it names one.
    pub model: Option<PathBuf>,
    /// The file and line that name its model.
    #[doc(hidden)]
    pub place: String,
    /// Whether it is a tile itself, which its cell and turns place fully.
    #[doc(hidden)]
    pub is_tile: bool,
    /// The turns that take −Z to the model's front.
    pub(crate) front: u8,
    /// Where the model's origin lies, in shares of the box. This and the next three are in the
    /// box's frame.
    pub(crate) pivot: Vec3,
    /// Added to the pivot, in cells.
    pub(crate) offset: Vec3,
    /// The box that the model was made for, in cells.
    pub(crate) size: IVec3,
    pub(crate) fill: [Fill; 3],
    /// Cells per unit of the model, along its own axes.
    pub(crate) scale: Vec3,
}

/// One use of a [`Piece`]. Equal props look the same, so a prop is its own handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Prop {
    /// Its index among the zone's pieces.
    pub piece: usize,
    /// The lowest cell of the box that it fills.
    pub cell: IVec3,
    /// How the model is turned: clockwise quarter turns, seen from above.
    pub turns: u8,
    /// From `cell`'s lowest corner to the box's, in [`PARTS`].
    inset: IVec3,
    /// Along the zone's axes, in [`PARTS`].
    extent: IVec3,
}

impl Prop {
    /// The lowest corner of its box and the box's size, in cells.
    pub(crate) fn box_in_cells(&self) -> [DVec3; 2] {
        let in_cells = |parts: IVec3| parts.as_dvec3() / f64::from(PARTS);
        [self.cell.as_dvec3() + in_cells(self.inset), in_cells(self.extent)]
    }

    /// The key by which zones sort their props.
    #[doc(hidden)]
    pub fn order(&self) -> impl Ord + use<> {
        let Self { piece, cell, turns, inset, extent } = *self;
        (shape::order(cell), piece, turns, inset.to_array(), extent.to_array())
    }
}

impl Piece {
    /// Reads the keys that all pieces share. `unit` is the model's units per cell.
    pub(crate) fn read(name: &str, table: &Table, unit: Vec3) -> Result<Self> {
        Ok(Self {
            name: name.into(),
            model: table.read("model", Node::path)?,
            place: table.get("model").unwrap_or(table.node).location(),
            is_tile: false,
            front: 0,
            pivot: Vec3::new(0.5, 0.0, 0.5),
            offset: table.read("offset", Node::vec3)?.unwrap_or_default(),
            size: IVec3::ONE,
            fill: [Fill::Repeat; 3],
            scale: table.read("scale", positive_size)?.unwrap_or(DVec3::ONE).as_vec3() / unit,
        })
    }

    /// Adds the props that fill `shape`. `index` is this piece's own.
    pub(crate) fn place(&self, index: usize, shape: Shape, props: &mut Vec<Prop>) {
        let nearest = ((shape.size() + self.size / 2) / self.size).max(IVec3::ONE);
        let repeats = self.fill.map(|fill| fill == Fill::Repeat).into();
        let count = turn_size(IVec3::select(repeats, nearest, IVec3::ONE), shape.turns);
        let extent = shape.extent * PARTS / count;
        let turns = (shape.turns + 4 - self.front) % 4;
        for copy in shape::cells(IVec3::ZERO, count - 1) {
            let start = copy * extent;
            let (cell, inset) = (shape.min + start / PARTS, start % PARTS);
            props.push(Prop { piece: index, cell, turns, inset, extent });
        }
    }

    /// From the model to a space in which the zone's origin is 0.
    pub(crate) fn transform(&self, prop: &Prop, cell_size: DVec3) -> Transform {
        let facing = prop.turns % 4 + self.front;
        let [min, extent] = prop.box_in_cells();
        let size = turn_size(extent, facing);
        let from_center = (self.pivot.as_dvec3() - 0.5) * size + self.offset.as_dvec3();
        let keeps = self.fill.map(|fill| fill == Fill::Keep).into();
        let stretch = DVec3::select(keeps, DVec3::ONE, size / self.size.as_dvec3());
        let scale = turn_size(stretch, self.front) * turn_size(cell_size, prop.turns);
        Transform {
            position: (min + extent / 2.0 + turn(from_center, facing)) * cell_size,
            rotation: Quat::from_rotation_y(-FRAC_PI_2 * f32::from(prop.turns)),
            scale: scale.as_vec3() * self.scale,
        }
    }
}

/// One length for all axes, or three.
pub(crate) fn positive_size(node: Node) -> Result<DVec3> {
    let length = |node: Node| match node.number()? {
        length @ 1e-6..=1e6 => Ok(length),
        _ => Err(node.must_be("from 0.000001 to 1000000")),
    };
    match node.array_len() {
        Some(_) => node.array(length).map(DVec3::from),
        None => length(node).map(DVec3::splat),
    }
}

/// A file's `unit`: how many of its models' units make a cell.
pub(crate) fn read_unit(root: &Table) -> Result<Vec3> {
    Ok(root.read("unit", positive_size)?.map_or(Vec3::ONE, DVec3::as_vec3))
}

/// A number of quarter turns. Negative ones are anticlockwise.
pub(crate) fn read_turns(node: Node) -> Result<u8> {
    Ok(node.whole(-3, 3)?.rem_euclid(4) as u8)
}

/// How often something is chosen.
pub(crate) fn read_weight(table: &Table) -> Result<f64> {
    let weight = |node: Node| match node.number()? {
        weight @ 0.0.. => Ok(weight),
        _ => Err(node.must_be("at least 0")),
    };
    Ok(table.read("weight", weight)?.unwrap_or(1.0))
}

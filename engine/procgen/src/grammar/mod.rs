//! Shape grammars: a tree of rules turns a box of voxels into pieces.
//!
//! A rule hands only parts of its own box on, and looks only at the voxels that touch its box. So
//! a box's pieces follow from the seed and the voxels within one cell of it.

mod custom;
mod derive;
mod file;

use std::sync::Arc;

use glam::IVec3;

pub(crate) use self::custom::Operator;
pub use self::custom::RuleContext;
pub(crate) use self::derive::{Output, Site};
pub(crate) use self::file::{KEYS, read};
use crate::tiles::TileSet;

/// An index into [`Grammar::rules`].
type RuleId = usize;

/// How one category looks.
pub(crate) struct Grammar {
    rules: Vec<Rule>,
    start: RuleId,
    /// The tile sets that rules hand over to, each with the name that the file has for it.
    pub sets: Vec<(String, Arc<TileSet>)>,
}

impl Grammar {
    /// A tile in every voxel. The set's name is empty.
    pub fn of_tiles(set: TileSet) -> Self {
        let rules = vec![Rule::Tiles { set: 0, level: Level::Every }];
        Self { rules, start: 0, sets: vec![(String::new(), Arc::new(set))] }
    }
}

/// Axes and directions are in the box's own frame.
enum Rule {
    /// Each of these gets the whole box.
    All(Vec<RuleId>),
    /// An index into the zone's pieces.
    Place(usize),
    Split {
        axis: usize,
        first: RuleId,
        middle: RuleId,
        last: RuleId,
        small: RuleId,
    },
    Outline {
        corner: RuleId,
        wall: RuleId,
        center: RuleId,
        small: RuleId,
    },
    Faces {
        faces: Vec<IVec3>,
        then: RuleId,
    },
    /// Without `turns`, so that its front is a long side.
    Turn {
        turns: Option<u8>,
        then: RuleId,
    },
    Size {
        min: IVec3,
        max: IVec3,
        then: RuleId,
        otherwise: RuleId,
    },
    Covered {
        toward: IVec3,
        by: Cover,
        covered: RuleId,
        open: RuleId,
        partly: Option<RuleId>,
    },
    /// A step of 0 leaves that axis whole. Parts take `pattern`'s rules in turn.
    Grid {
        step: IVec3,
        pattern: Vec<RuleId>,
        small: RuleId,
    },
    /// `salt` tells this choice from others on the same box, and `along` masks its position.
    Choose {
        salt: u64,
        along: Option<IVec3>,
        options: Vec<(RuleId, f64)>,
    },
    Tiles {
        set: usize,
        level: Level,
    },
    Custom {
        operator: Arc<Operator>,
        salt: u64,
        branches: Vec<RuleId>,
        numbers: Vec<f64>,
    },
}

/// What counts as covering a face.
#[derive(Clone, Copy)]
enum Cover {
    /// A solid voxel, or the ground.
    Solid,
    /// A voxel of the same category.
    Same,
    /// A surface-only voxel.
    Surface,
    Ground,
}

/// Where a box's tiles lie.
#[derive(Clone, Copy)]
enum Level {
    /// In the cells above it.
    Top,
    /// In its lowest cells.
    Bottom,
    Every,
}

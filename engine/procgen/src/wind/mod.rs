//! Bakes how a tree moves in wind.

use glam::Vec3;

/// A rigid piece of a tree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Branch {
    /// It comes earlier in the list.
    pub parent: Option<u32>,
    /// Where it bends.
    pub pivot: Vec3,
}

/// A tree's branches, and what belongs to each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rig {
    /// Parents come first.
    pub branches: Vec<Branch>,
    /// For each vertex, of one mesh after another.
    pub vertex_branches: Vec<u32>,
}

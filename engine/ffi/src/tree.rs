//! Generated trees.

use sastrugi::glam::Vec3;
use sastrugi::{Result, Tree, TreeKind};

use crate::loading::{SastrugiLoadDesc, load};
use crate::model::SastrugiModel;
use crate::pointers::*;
use crate::status::{SastrugiBool, SastrugiStatus};
use crate::wind::SastrugiWindBake;

pub type SastrugiTreeKind = u32;
pub const SASTRUGI_TREE_BROADLEAF: SastrugiTreeKind = 0;
pub const SASTRUGI_TREE_CONIFER: SastrugiTreeKind = 1;
pub const SASTRUGI_TREE_PALM: SastrugiTreeKind = 2;

/// A tree that stands on its origin. A negative height or colour, as by default, is its kind's own.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiTreeDesc {
    pub struct_size: usize,
    pub kind: SastrugiTreeKind,
    pub seed: u32,
    pub height: f32,
    /// From 0.001 to 1, where it has 300,000 to 500,000 vertices.
    pub detail: f32,
    /// Whether leaves are pictures on masked cards, rather than geometry.
    pub cards: SastrugiBool,
    pub bark_color: [f32; 3],
    pub leaf_color: [f32; 3],
    /// On by default.
    pub wind: SastrugiWindBake,
}
growable!(SastrugiTreeDesc);

impl Default for SastrugiTreeDesc {
    fn default() -> Self {
        let Tree { seed, detail, cards, .. } = Tree::new(TreeKind::Broadleaf);
        Self {
            struct_size: 0,
            kind: SASTRUGI_TREE_BROADLEAF,
            seed,
            height: -1.0,
            detail,
            cards: cards.into(),
            bark_color: [-1.0; 3],
            leaf_color: [-1.0; 3],
            wind: SastrugiWindBake::new(true),
        }
    }
}

impl SastrugiTreeDesc {
    fn tree(self) -> Result<Tree> {
        let kinds = [TreeKind::Broadleaf, TreeKind::Conifer, TreeKind::Palm];
        let mut tree = Tree::new(choose(self.kind, "kind", &kinds)?);
        let color = |given: Vec3, usual| Vec3::select(given.cmplt(Vec3::ZERO), usual, given);
        (tree.seed, tree.detail, tree.cards) = (self.seed, self.detail, self.cards != 0);
        tree.height = unless_negative(self.height).unwrap_or(tree.height);
        tree.bark_color = color(self.bark_color.into(), tree.bark_color);
        tree.leaf_color = color(self.leaf_color.into(), tree.leaf_color);
        tree.wind = self.wind.bake()?;
        Ok(tree)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_tree_desc_init(
    desc: *mut SastrugiTreeDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// Generates a tree and cooks it as foliage. Its materials are the bark's and the leaves'.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_model_from_tree(
    desc: *const SastrugiTreeDesc,
    how: *const SastrugiLoadDesc,
    out: *mut SastrugiModel,
) -> SastrugiStatus {
    give(out, || {
        let tree = read(desc)?.tree()?;
        load(how, move |loader, _| loader.tree(&tree))
    })
}

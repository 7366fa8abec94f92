//! Generated trees.

use glam::Vec3;
pub use sastrugi_procgen::tree::TreeKind;

use crate::{CookOptions, Loader, Material, Mesh, Model, Result, WindBake};

/// A tree to generate, with leaves of real geometry. It stands on its origin.
///
/// ```
/// use sastrugi::{Loader, Tree, TreeKind};
///
/// let mut palm = Tree::new(TreeKind::Palm);
/// palm.detail = 0.01;
/// let model = Loader::new().tree(&palm)?;
/// assert_eq!(model.materials()[1].name, "leaves");
/// # Ok::<(), sastrugi::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tree {
    /// What it grows into.
    pub kind: TreeKind,
    /// Each gives another tree of that kind.
    pub seed: u32,
    /// About how tall it is, in metres. All else is scaled with it.
    pub height: f32,
    /// From 0.001 to 1, where it has 300,000 to 500,000 vertices. With less, the same crown is made
    /// of fewer and larger leaves.
    pub detail: f32,
    /// Whether leaves are pictures on masked cards.
    pub cards: bool,
    /// Linear RGB. Vertex colours vary it.
    pub bark_color: Vec3,
    /// The same for the leaves.
    pub leaf_color: Vec3,
    /// How its sway is baked; `None` for a tree that stands still.
    pub wind: Option<WindBake>,
}

impl Tree {
    /// At full detail, with its kind's usual height and colours, and swaying.
    pub fn new(kind: TreeKind) -> Self {
        let (height, [bark_color, leaf_color]) = kind.defaults();
        let wind = Some(WindBake::default());
        Self { kind, seed: 0, height, detail: 1.0, cards: false, bark_color, leaf_color, wind }
    }

    /// Its triangles, to change before they are cooked.
    pub fn mesh(&self) -> Result<Mesh> {
        Ok(Mesh::from_geometry(self.shape().grow(false)?.0))
    }

    /// What its triangles refer to: `bark` and `leaves`.
    pub fn materials(&self) -> Vec<Material> {
        self.shape().materials([self.bark_color, self.leaf_color])
    }

    fn shape(&self) -> sastrugi_procgen::tree::Tree {
        let Self { kind, seed, height, detail, cards, .. } = *self;
        sastrugi_procgen::tree::Tree { kind, seed, height, detail, cards }
    }
}

impl Loader {
    /// Generates a tree and cooks it as foliage. The result is cached like that of a file.
    pub fn tree(&self, tree: &Tree) -> Result<Model> {
        let options =
            CookOptions { preserve_area: true, wind: tree.wind, ..CookOptions::default() };
        self.model_of_mesh(Some(&format!("{tree:?}")), &tree.materials(), &options, || {
            let (mesh, skeleton) = tree.shape().grow(tree.wind.is_some())?;
            Ok((Mesh::from_geometry(mesh), skeleton))
        })
    }
}

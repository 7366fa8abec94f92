//! Grows trees whose leaves are real geometry.
//!
//! In: a [`Tree`]. Out: one mesh of bark and leaves, and the [`Skeleton`] that wind bends.

mod broadleaf;
mod builder;
mod conifer;
mod palm;

use glam::{Vec2, Vec3, vec2, vec3};
use sastrugi_geometry::wind::Skeleton;
use sastrugi_geometry::{AlphaMode, Mesh, Wrap};
use sastrugi_scene::{ColorSpace, Error, Material, Result, Texture};

use self::builder::Builder;

const MIN_DETAIL: f32 = 0.001;
/// The side of the cards' texture.
const CARD_TEXELS: u32 = 256;

/// What a [`Tree`] grows into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TreeKind {
    /// A round crown of small leaves.
    #[default]
    Broadleaf,
    /// A spruce, with whorls of drooping boughs.
    Conifer,
    /// A coconut palm.
    Palm,
}

/// What to grow, as the `sastrugi` crate's `Tree` describes it.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Tree {
    pub kind: TreeKind,
    pub seed: u32,
    pub height: f32,
    pub detail: f32,
    pub cards: bool,
}

impl TreeKind {
    /// Its usual height in metres, and the colours of its bark and its leaves.
    #[doc(hidden)]
    pub fn defaults(self) -> (f32, [Vec3; 2]) {
        match self {
            Self::Broadleaf => (11.0, [vec3(0.2, 0.155, 0.11), vec3(0.2, 0.34, 0.06)]),
            Self::Conifer => (14.0, [vec3(0.16, 0.1, 0.065), vec3(0.085, 0.19, 0.075)]),
            Self::Palm => (10.0, [vec3(0.34, 0.28, 0.2), vec3(0.21, 0.35, 0.06)]),
        }
    }
}

impl Tree {
    /// The mesh stands on the origin. Its triangles have material 0 for bark and 1 for leaves.
    pub fn grow(&self, with_skeleton: bool) -> Result<(Mesh, Option<Skeleton>)> {
        let Self { kind, seed, height, detail, cards } = *self;
        if !(0.01..=1000.0).contains(&height) {
            return Err(Error::invalid(format!("`height` must be 0.01 to 1000, not {height}")));
        }
        if !(MIN_DETAIL..=1.0).contains(&detail) {
            return Err(Error::invalid(format!(
                "`detail` must be {MIN_DETAIL} to 1, not {detail}"
            )));
        }
        let mut builder = Builder::new(seed.into(), detail, cards);
        match kind {
            TreeKind::Broadleaf => broadleaf::grow(&mut builder),
            TreeKind::Conifer => conifer::grow(&mut builder),
            TreeKind::Palm => palm::grow(&mut builder),
        }
        let (mut mesh, rig) =
            builder.finish(format!("{kind:?}").to_lowercase(), height / kind.defaults().0);
        let skeleton = with_skeleton.then(|| rig.into_skeleton(&mut mesh));
        Ok((mesh, skeleton))
    }

    /// Bark and leaves, in these colours.
    pub fn materials(&self, colors: [Vec3; 2]) -> Vec<Material> {
        let (mut bark, mut leaves) = (Material::new("bark"), Material::new("leaves"));
        [bark.base_color, leaves.base_color] = colors.map(|color| color.extend(1.0));
        (bark.roughness, leaves.two_sided) = (0.9, true);
        (leaves.roughness, leaves.translucency) =
            if self.kind == TreeKind::Conifer { (0.75, 0.2) } else { (0.55, 0.35) };
        if self.cards {
            leaves.alpha_mode = AlphaMode::Mask;
            leaves.base_color_texture = Some(card_texture(self.kind).into());
        }
        vec![bark, leaves]
    }
}

/// White, with leaves in its alpha.
fn card_texture(kind: TreeKind) -> Texture {
    let is_leaf: fn(Vec2) -> bool = match kind {
        TreeKind::Broadleaf => broadleaf::card_has_leaf,
        TreeKind::Conifer => conifer::card_has_needle,
        TreeKind::Palm => palm::card_has_leaflet,
    };
    let texel = |index: u32| {
        let at = vec2((index % CARD_TEXELS) as f32, (index / CARD_TEXELS) as f32);
        [255, 255, 255, 255 * u8::from(is_leaf((at + 0.5) / CARD_TEXELS as f32))]
    };
    let texels = (0..CARD_TEXELS * CARD_TEXELS).flat_map(texel).collect();
    Texture::from_rgba8("leaves", [CARD_TEXELS, CARD_TEXELS, 1], texels, ColorSpace::Srgb)
        .expect("the size fits the texels")
        .with_wrap(Wrap::Clamp)
}

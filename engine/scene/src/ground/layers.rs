//! What the ground is made of, texel by texel.

use std::path::Path;

use glam::{DVec2, UVec2};
use image::DynamicImage;

use super::rows::Rows;
use super::{check_fit, check_size};
use crate::error::require;
use crate::files::SourceFile;
use crate::{Error, Result, Texture};

const MAX_LAYERS: u32 = 16;

/// A map of tile types, or of layers' weights. Clones share their texels.
///
/// It is stretched over a rectangle, with columns along X and rows along Z. A type fills its texel to
/// the edge, and weights blend between the centres of theirs. Each kind can be read as the other: a
/// type is a layer of weight 1, and the heaviest layer is the type.
#[derive(Clone, Debug)]
pub struct LayerMap {
    bytes: Rows<u8>,
    /// 0 for types.
    layers: u32,
    /// Until it is edited.
    file: Option<SourceFile>,
}

/// Maps are equal when their texels are.
impl PartialEq for LayerMap {
    fn eq(&self, other: &Self) -> bool {
        self.changed_since(other).is_none()
    }
}

impl LayerMap {
    /// From one type for each texel, row after row.
    pub fn from_types(size: [u32; 2], types: Vec<u8>) -> Result<Self> {
        check_size("map of types", size, 1, types.len())?;
        Ok(Self { bytes: Rows::new(size.into(), &types), layers: 0, file: None })
    }

    /// From the weights of 1 to 16 layers for each texel in turn, row after row. 255 stands for 1.
    pub fn from_weights(size: [u32; 2], layers: u32, weights: Vec<u8>) -> Result<Self> {
        require((1..=MAX_LAYERS).contains(&layers), "layers", "from 1 to 16", layers)?;
        check_size("map of weights", size, layers, weights.len())?;
        Ok(Self {
            bytes: Rows::new(UVec2::new(size[0] * layers, size[1]), &weights),
            layers,
            file: None,
        })
    }

    /// From an 8-bit grey image, whose values are the types.
    pub fn load_types(path: impl AsRef<Path>) -> Result<Self> {
        load(path.as_ref(), |size, image| {
            let color = image.color();
            let texels = image.into_rgb8();
            if color.bytes_per_pixel() != color.channel_count()
                || texels.pixels().any(|texel| texel.0 != [texel[0]; 3])
            {
                return Err(Error::invalid("a map of types must be 8-bit grey, a value to a type"));
            }
            Self::from_types(size, texels.pixels().map(|texel| texel[0]).collect())
        })
    }

    /// From an image: grey is one layer, RGB three and RGBA four. Paint programs add channels that
    /// say nothing, so an alpha that is 1 everywhere is no layer, and greys in RGB are one.
    pub fn load_weights(path: impl AsRef<Path>) -> Result<Self> {
        load(path.as_ref(), |size, image| {
            let is_grey_file = !image.color().has_color();
            let texels = image.into_rgba8();
            let all = |test: &dyn Fn([u8; 4]) -> bool| texels.pixels().all(|texel| test(texel.0));
            // A blank map that is yet to be painted keeps its layers.
            let is_blank = all(&|texel| texel == texels[(0, 0)].0);
            let layers = match all(&|texel| texel[3] == u8::MAX) {
                _ if is_grey_file => 1,
                true if !is_blank && all(&|[r, g, b, _]| r == g && g == b) => 1,
                true => 3,
                false => 4,
            };
            let weights = texels.pixels().flat_map(|texel| &texel.0[..layers]);
            Self::from_weights(size, layers as u32, weights.copied().collect())
        })
    }

    /// The layers of several maps of weights, one after another.
    #[doc(hidden)]
    pub fn stacked(maps: &[Self]) -> Result<Self> {
        let size = maps.first().map_or([0; 2], Self::size);
        if let Some(odd) = maps.iter().map(Self::size).find(|&own| own != size) {
            return Err(Error::invalid(format!("the layers' sizes differ: {size:?} and {odd:?}")));
        }
        let layers = maps.iter().map(|map| map.layers).sum();
        require((1..=MAX_LAYERS).contains(&layers), "layers", "from 1 to 16", layers)?;
        let mut weights = Vec::new();
        for y in 0..size[1] {
            let mut rows =
                Vec::from_iter(maps.iter().map(|map| map.bytes.row(y).chunks(map.layers as usize)));
            for _ in 0..size[0] {
                weights.extend(rows.iter_mut().filter_map(Iterator::next).flatten());
            }
        }
        Self::from_weights(size, layers, weights)
    }

    #[doc(hidden)]
    pub fn file(&self) -> Option<&SourceFile> {
        self.file.as_ref()
    }

    /// Columns and rows.
    pub fn size(&self) -> [u32; 2] {
        (self.bytes.size() / self.bytes_per_texel()).into()
    }

    /// The number of weights in a texel; 0 for types.
    #[doc(hidden)]
    pub fn weight_count(&self) -> u32 {
        self.layers
    }

    fn bytes_per_texel(&self) -> UVec2 {
        UVec2::new(self.layers.max(1), 1)
    }

    #[doc(hidden)]
    pub fn replace(&mut self, first: [u32; 2], patch: &Self) -> Result<()> {
        if patch.layers != self.layers {
            let [own, new] = [self.layers, patch.layers].map(|layers| match layers {
                0 => "types".into(),
                _ => format!("{layers} weights to a texel"),
            });
            return Err(Error::invalid(format!("the map holds {own}, and the rectangle {new}")));
        }
        check_fit(first, patch.size().into(), self.size().into())?;
        self.bytes.replace(UVec2::from(first) * self.bytes_per_texel(), &patch.bytes);
        self.file = None;
        Ok(())
    }

    /// The runs of bytes that `old` does not share, each with the index of its first.
    #[doc(hidden)]
    pub fn runs_since(&self, old: Option<&Self>) -> Vec<(usize, &[u8])> {
        self.bytes.runs_since(old.map(|old| &old.bytes))
    }

    /// A rectangle around all places that read otherwise than in `old`, as shares of the map.
    pub(crate) fn changed_since(&self, old: &Self) -> Option<[DVec2; 2]> {
        if (self.layers, self.size()) != (old.layers, old.size()) {
            return Some([DVec2::ZERO, DVec2::ONE]);
        }
        let texels = self.bytes.changed_since(&old.bytes)?.map(|at| at / self.bytes_per_texel());
        let size = UVec2::from(self.size()).as_dvec2();
        Some([(texels[0].as_dvec2() - 1.0) / size, (texels[1].as_dvec2() + 2.0) / size])
    }

    /// `share` runs from 0 to 1 across the map.
    #[doc(hidden)]
    pub fn type_at(&self, share: DVec2) -> u32 {
        let size = UVec2::from(self.size());
        if self.layers == 0 {
            let texel = (share * size.as_dvec2()).as_uvec2().min(size - 1);
            return self.bytes.row(texel.y)[texel.x as usize].into();
        }
        let weights = (0..self.layers).map(|layer| (layer, self.weight_at(share, layer)));
        weights.fold((0, 0.0), |best, other| if other.1 > best.1 { other } else { best }).0
    }

    #[doc(hidden)]
    pub fn weight_at(&self, share: DVec2, layer: u32) -> f32 {
        if layer >= self.layers {
            return f32::from(self.layers == 0 && self.type_at(share) == layer);
        }
        let size = UVec2::from(self.size());
        let place = (share * size.as_dvec2() - 0.5).clamp(DVec2::ZERO, (size - 1).as_dvec2());
        let (low, within) = (place.as_uvec2(), place.fract().as_vec2());
        let high = (low + 1).min(size - 1);
        let along = |y: u32| {
            let [a, b] = [low.x, high.x]
                .map(|x| f32::from(self.bytes.row(y)[(x * self.layers + layer) as usize]));
            a + (b - a) * within.x
        };
        let (near, far) = (along(low.y), along(high.y));
        (near + (far - near) * within.y) / 255.0
    }
}

fn load(
    path: &Path,
    convert: impl FnOnce([u32; 2], DynamicImage) -> Result<LayerMap>,
) -> Result<LayerMap> {
    let image = Texture::load_values(path)?.into_dynamic().map_err(Error::invalid);
    let map = image.and_then(|image| convert([image.width(), image.height()], image));
    map.map(|map| LayerMap { file: SourceFile::of(path), ..map })
        .map_err(|error| error.at(path.display()))
}

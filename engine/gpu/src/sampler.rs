//! Samplers, made once for each description.

use ash::vk;

use crate::{Device, DeviceImage, Result};

/// The most samples along a footprint, in a sampler or in a shader that stands in for one.
pub const MAX_ANISOTROPY: f32 = 16.0;

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The texture again.
    Repeat,
    /// The edge's texel.
    Clamp,
    /// The texture, mirrored.
    Mirror,
}

/// How neighbouring texels or levels are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// The nearest one is taken.
    Nearest,
    /// They are blended.
    Linear,
}

/// How a texture is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SamplerDesc {
    /// Along u, v and w.
    pub wrap: [Wrap; 3],
    /// When a texel is larger than a pixel.
    pub mag: Filter,
    /// When a texel is smaller than a pixel.
    pub min: Filter,
    /// Between levels. `None` samples the first level only.
    pub mip: Option<Filter>,
}

impl SamplerDesc {
    /// Trilinear and clamped: what a pass's own `sampler2D` and `sampler3D` get.
    pub const LINEAR_CLAMP: Self = Self {
        wrap: [Wrap::Clamp; 3],
        mag: Filter::Linear,
        min: Filter::Linear,
        mip: Some(Filter::Linear),
    };
}

impl Device {
    /// The sampler for `image`. A format that cannot be filtered gets nearest filters. `anisotropic`
    /// applies to trilinear samplers, given [`Caps::anisotropy`](crate::Caps::anisotropy).
    pub fn sampler(
        &self,
        image: &DeviceImage,
        mut desc: SamplerDesc,
        anisotropic: bool,
    ) -> Result<vk::Sampler> {
        if !image.is_filterable() {
            let nearest = Filter::Nearest;
            desc = SamplerDesc {
                mag: nearest,
                min: nearest,
                mip: desc.mip.and(Some(nearest)),
                ..desc
            };
        }
        let trilinear = (desc.mag, desc.min, desc.mip)
            == (Filter::Linear, Filter::Linear, Some(Filter::Linear));
        let anisotropic = anisotropic && trilinear && self.caps().anisotropy;
        let mut samplers = self.samplers.lock();
        if let Some(&sampler) = samplers.get(&(desc, anisotropic)) {
            return Ok(sampler);
        }
        let filter = |filter| {
            if filter == Filter::Linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST }
        };
        let [u, v, w] = desc.wrap.map(|wrap| match wrap {
            Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
            Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        });
        let (mip_mode, max_lod) = match desc.mip {
            Some(Filter::Linear) => (vk::SamplerMipmapMode::LINEAR, vk::LOD_CLAMP_NONE),
            Some(Filter::Nearest) => (vk::SamplerMipmapMode::NEAREST, vk::LOD_CLAMP_NONE),
            // A limit of zero would always choose the magnification filter.
            None => (vk::SamplerMipmapMode::NEAREST, 0.25),
        };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter(desc.mag))
            .min_filter(filter(desc.min))
            .mipmap_mode(mip_mode)
            .max_lod(max_lod)
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .anisotropy_enable(anisotropic)
            .max_anisotropy(MAX_ANISOTROPY.min(self.limits.max_sampler_anisotropy));
        // SAFETY: anisotropy is asked for only where the feature is enabled, and within its limit.
        let sampler = unsafe { self.vk().core.create_sampler(&info, None) }?;
        self.set_name(sampler, &format!("{desc:?}"));
        samplers.insert((desc, anisotropic), sampler);
        Ok(sampler)
    }
}

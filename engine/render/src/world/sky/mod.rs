//! Image-based lighting: the sky as a panorama, its spherical harmonics and its prefiltered levels.
//!
//! Intensity and rotation are applied where these are read, and the atmosphere is painted with the
//! sun in its middle. So they are only made again for another image, or another height of the sun.

pub mod layout;

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{UVec2, Vec2};
use sastrugi_gpu::{DeviceBuffer, DeviceImage, Format, ImageDesc, SamplerDesc, Wrap};
use sastrugi_graph::{Buffer, Graph, Image, Pass};
use sastrugi_scene::{Scene, Texture};

use self::layout::{MAX_REFLECTION_LEVELS, ReflectionConstants};
use crate::Result;
use crate::core::context::{Context, bytes_of};
use crate::core::layout::Pose;
use crate::core::programs::Shader;
use crate::world::materials::upload_texture;

pub const ATMOSPHERE: Shader = Shader::new(&["world/sky/atmosphere.comp"]);
pub const HARMONICS: Shader = Shader::new(&["world/sky/harmonics.comp"]);
pub const REFLECTIONS: Shader = Shader::new(&["world/sky/reflections.comp"]);

/// The sky changes fastest with height, near the horizon.
const ATMOSPHERE_SIZE: [u32; 2] = [128, 256];
/// That of the last level, which is for a roughness of 1.
const ROUGHEST_WIDTH: u32 = 32;
const MIN_REFLECTION_LEVELS: u32 = 4;
const PANORAMA: SamplerDesc =
    SamplerDesc { wrap: [Wrap::Repeat, Wrap::Clamp, Wrap::Clamp], ..SamplerDesc::LINEAR_CLAMP };

/// All that a panorama depends on.
#[derive(PartialEq)]
enum Source {
    Atmosphere { sine_of_sun: f32 },
    Image { content: u128, revision: u64 },
}

#[derive(Default)]
pub struct SkyCache(Option<Stored>);

struct Stored {
    source: Source,
    panorama: Arc<DeviceImage>,
    harmonics: Arc<DeviceBuffer>,
    reflections: Arc<DeviceImage>,
}

pub struct SkyImages {
    panorama: Image,
    harmonics: Buffer,
    reflections: Image,
}

/// The cosine and sine of the panorama's turn about +Y.
pub fn turn(scene: &Scene) -> Vec2 {
    match scene.sky.environment {
        Some(_) => Vec2::from_angle((scene.sky.rotation % 360.0).to_radians()),
        None => Vec2::new(scene.sun.direction.z, scene.sun.direction.x).normalize_or(Vec2::X),
    }
}

impl SkyCache {
    pub fn update(&mut self, cx: &mut Context, scene: &Scene) -> Result<SkyImages> {
        let source = match &scene.sky.environment {
            Some(image) => Source::Image { content: image.content(), revision: image.revision() },
            None => {
                let lowest = scene.sky.lowest_sun.to_radians().sin();
                Source::Atmosphere { sine_of_sun: lowest.max(-scene.sun.direction.y) }
            }
        };
        let stored = match (self.0.take(), &source) {
            (Some(stored), _) if stored.source == source || scene.sky.intensity == 0.0 => {
                return Ok(self.0.insert(stored).import(cx.graph));
            }
            (
                Some(stored @ Stored { source: Source::Atmosphere { .. }, .. }),
                Source::Atmosphere { .. },
            ) => Stored { source, ..stored },
            _ => Stored::new(cx, source, scene.sky.environment.as_ref())?,
        };
        let stored = self.0.insert(stored);
        [ATMOSPHERE, HARMONICS].into_iter().for_each(|shader| cx.program(shader).start());
        let mut sky = stored.import(cx.graph);
        if let Source::Atmosphere { sine_of_sun } = stored.source {
            cx.compute("lighting/atmosphere", ATMOSPHERE)
                .write("panorama", &mut sky.panorama)
                .constants(sine_of_sun)
                .dispatch_over([ATMOSPHERE_SIZE[0], ATMOSPHERE_SIZE[1] / 2, 1]);
        }
        sky.convolve(cx, matches!(stored.source, Source::Image { .. }));
        Ok(sky)
    }
}

impl Stored {
    fn new(cx: &mut Context, source: Source, image: Option<&Texture>) -> Result<Self> {
        let (device, format) = (cx.device, Format::R16G16B16A16_SFLOAT);
        let panorama = match image {
            Some(image) => upload_texture(device, cx.graph, "lighting", &image.data())?,
            None => device
                .create_image("lighting/atmosphere", ImageDesc::new_2d(format, ATMOSPHERE_SIZE))?,
        };
        let levels = panorama.desc().size[0].div_ceil(ROUGHEST_WIDTH).ilog2() + 1;
        let mip_levels = levels.clamp(MIN_REFLECTION_LEVELS, MAX_REFLECTION_LEVELS);
        let width = ROUGHEST_WIDTH << (mip_levels - 1);
        let desc = ImageDesc { format, size: [width, width / 2, 1], mip_levels };
        Ok(Self {
            source,
            panorama,
            harmonics: device
                .create_buffer("lighting/harmonics", bytes_of::<layout::SkyLight>(1))?,
            reflections: device.create_image("lighting/reflections", desc)?,
        })
    }

    fn import(&self, graph: &mut Graph) -> SkyImages {
        SkyImages {
            panorama: graph.import_image(&self.panorama),
            harmonics: graph.import_buffer(&self.harmonics),
            reflections: graph.import_image(&self.reflections),
        }
    }
}

impl SkyImages {
    /// For a frame in which no view shows light, so that all passes that read it are dropped.
    pub fn unread(cx: &mut Context) -> Self {
        let [panorama, reflections] =
            [(); 2].map(|()| cx.color_image("lighting/no-sky", UVec2::ONE));
        Self {
            panorama,
            harmonics: cx.graph.upload("lighting/no-sky", &[layout::SkyLight::default()]),
            reflections,
        }
    }

    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        let mip = PANORAMA.mip.filter(|_| self.panorama.desc().mip_levels > 1);
        pass.sample("sky_image", &self.panorama, SamplerDesc { mip, ..PANORAMA })
            .sample("sky_reflections", &self.reflections, PANORAMA)
            .read("sky_harmonics", &self.harmonics)
    }

    pub fn backdrop_level(&self, pose: &Pose) -> f32 {
        let texels_per_radian = self.panorama.desc().size[0] as f32 / TAU;
        match pose.perspective {
            0 => 0.0,
            _ => (texels_per_radian / pose.focal_px.x).log2().max(0.0),
        }
    }

    pub fn last_reflection_level(&self) -> f32 {
        (self.reflections.desc().mip_levels - 1) as f32
    }

    /// An image may hold small, bright sources, which take more samples than the atmosphere does.
    fn convolve(&mut self, cx: &mut Context, is_image: bool) {
        cx.compute("lighting/harmonics", HARMONICS)
            .sample("sky_image", &self.panorama, PANORAMA)
            .write("sky_harmonics", &mut self.harmonics)
            .dispatch([1; 3]);

        let program = cx.program(REFLECTIONS);
        let (desc, last_level) = (self.reflections.desc(), self.last_reflection_level());
        let mut batch = (cx.graph.pass("lighting/reflections"))
            .sample("sky_image", &self.panorama, PANORAMA)
            .read("sky_harmonics", &self.harmonics)
            .write("levels", &mut self.reflections)
            .batch();
        for level in 0..desc.mip_levels {
            let [width, height, _] = desc.level_size(level);
            let samples = if is_image { 1024 } else { 128 } * ROUGHEST_WIDTH / width;
            let level_share = level as f32 / last_level;
            let constants = ReflectionConstants { level, width, level_share, samples };
            let plan = move |[x, y, _]: [u32; 3]| (constants, [width / x, height / y, 1]);
            batch.dispatch_planned(&format!("level {level}"), program.clone(), plan);
        }
    }
}

//! Settings by key and as text: for `--set`, scene files and the viewer's list.

use super::{AntiAliasing, GpuTuning, RasterPath, Settings, ToneMapper, Tracer};
use crate::{Error, Result, names};

/// The values that a setting takes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SettingKind {
    /// `true` or `false`.
    Bool,
    /// A whole number from the first to the second, both included.
    Int(u32, u32),
    /// A number from the first to the second, both included.
    Float(f32, f32),
    /// One of these words.
    Choice(&'static [&'static str]),
}

impl std::fmt::Display for SettingKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bool => write!(f, "true or false"),
            Self::Int(min, max) => write!(f, "a whole number from {min} to {max}"),
            Self::Float(min, max) => write!(f, "a number from {min} to {max}"),
            Self::Choice(words) => write!(f, "one of {}", words.join(", ")),
        }
    }
}

/// Describes one setting.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SettingInfo {
    /// Such as `lod.pixel_error`.
    pub key: &'static str,
    /// The values that it takes.
    pub kind: SettingKind,
    /// A sentence on what it does.
    pub description: &'static str,
    /// `false` when it is accepted but this version lacks its feature.
    pub has_effect: bool,
    field: fn(&Settings) -> &dyn Field,
    field_mut: fn(&mut Settings) -> &mut dyn Field,
}

impl SettingInfo {
    fn refuse(&self, text: &str) -> Error {
        let Self { key, kind, .. } = self;
        Error::invalid(format!("`{key}` must be {kind}, not `{}`", text.escape_debug()))
    }
}

trait Field {
    fn text(&self) -> String;
    /// `None` when the text is no value of this type.
    fn parse(&mut self, text: &str) -> Option<()>;
    fn fits(&self, _: SettingKind) -> bool {
        true
    }
}

impl Field for bool {
    fn text(&self) -> String {
        self.to_string()
    }
    fn parse(&mut self, text: &str) -> Option<()> {
        *self = match text {
            "true" | "on" | "1" => true,
            "false" | "off" | "0" => false,
            _ => return None,
        };
        Some(())
    }
}

macro_rules! number_field {
    ($type:ty, $kind:ident) => {
        impl Field for $type {
            fn text(&self) -> String {
                self.to_string()
            }
            fn parse(&mut self, text: &str) -> Option<()> {
                text.parse().ok().map(|value| *self = value)
            }
            fn fits(&self, kind: SettingKind) -> bool {
                matches!(kind, SettingKind::$kind(min, max) if (min..=max).contains(self))
            }
        }
    };
}

number_field!(u32, Int);
number_field!(f32, Float);

macro_rules! choice_field {
    ($type:ident { $($variant:ident = $word:literal),* }) => {
        impl $type {
            const KIND: SettingKind = SettingKind::Choice(&[$($word),*]);
        }

        impl Field for $type {
            fn text(&self) -> String {
                match self { $(Self::$variant => $word),* }.to_owned()
            }
            fn parse(&mut self, text: &str) -> Option<()> {
                *self = match text { $($word => Self::$variant,)* _ => return None };
                Some(())
            }
        }
    };
}

choice_field!(RasterPath { Auto = "auto", Compute = "compute", Mesh = "mesh", Vertex = "vertex" });
choice_field!(ToneMapper { Neutral = "neutral", Agx = "agx" });
choice_field!(AntiAliasing { Taa = "taa", Off = "off" });
choice_field!(Tracer { Auto = "auto", Compute = "compute", Hardware = "hardware" });
choice_field!(GpuTuning {
    Auto = "auto",
    Desktop = "desktop",
    DataCentre = "data-centre",
    Software = "software"
});

macro_rules! keys {
    ($($first:ident $(.$rest:ident)*: $kind:expr, $has_effect:expr, $description:literal;)*) => {
        &[$(SettingInfo {
            key: concat!(stringify!($first) $(, ".", stringify!($rest))*),
            kind: $kind,
            description: $description,
            has_effect: $has_effect,
            field: |settings| &settings.$first$(.$rest)*,
            field_mut: |settings| &mut settings.$first$(.$rest)*,
        }),*]
    };
}

const KEYS: &[SettingInfo] = {
    use SettingKind::{Bool, Float, Int};
    const ACTS: bool = true;
    keys! {
        raster.path: RasterPath::KIND, ACTS, "Which rasterizer draws triangles.";
        lod.pixel_error: Float(0.0, 1024.0), ACTS,
            "The error allowed on screen, in pixels; 0 draws the source triangles.";
        lod.impostors: Bool, ACTS,
            "Whether models with many instances are drawn from baked views where they are tiny.";
        cull.occlusion: Bool, ACTS, "Whether hidden clusters are skipped.";
        cull.max_clusters: Int(256, 1 << 23), ACTS,
            "The room in the list of visible clusters. A frame that needs more is drawn coarser.";
        cull.mask: Int(0, 255), ACTS, "A view draws the instances whose mask shares a bit with this.";
        shadows.enabled: Bool, ACTS, "Whether lights cast shadows.";
        shadows.cache: Bool, ACTS, "Whether shadow pages are kept between frames.";
        shadows.budget_mb: Int(1, 4096), ACTS,
            "Device memory for shadow pages, in MiB. A full pool coarsens the shadows.";
        shadows.resolution: Float(0.1, 4.0), ACTS, "Shadow texels for each pixel, along a side.";
        shadows.max_lights: Int(0, 48), ACTS,
            "The most point and spot lights that cast shadows at once.";
        gi.enabled: Bool, ACTS, "Whether light bounces, and surfaces at any distance block the sky.";
        gi.tracer: Tracer::KIND, ACTS, "What traces the rays of indirect light and reflections.";
        reflections.enabled: Bool, ACTS, "Whether smooth surfaces mirror the scene, or else only the sky.";
        ambient_occlusion.enabled: Bool, ACTS,
            "Whether nearby surfaces block the sky's light where `gi.enabled` is off.";
        ambient_occlusion.radius: Float(0.001, 100.0), ACTS, "How far away they count, in metres.";
        aa: AntiAliasing::KIND, ACTS, "How edges are smoothed.";
        render_scale: Float(0.25, 1.0), ACTS,
            "The share of the picture's width and height that is drawn, and then upscaled.";
        dynamic_scale.target_ms: Float(0.0, 10000.0), ACTS,
            "The device's time for a frame, in milliseconds, that a lower scale is to hold; 0 turns it off.";
        dynamic_scale.min: Float(0.25, 1.0), ACTS, "The lowest scale that it takes.";
        exposure: Float(1e-6, 1e6), ACTS, "Multiplies radiance before tone mapping.";
        auto_exposure: Bool, ACTS,
            "Whether a picture that would be blown out or nearly black is brought into range.";
        bloom.intensity: Float(0.0, 1.0), ACTS,
            "The share of light that spreads into a glow; 0 turns it off.";
        tone_mapper: ToneMapper::KIND, ACTS, "How radiance is fitted to a display.";
        transparent_background: Bool, ACTS,
            "Whether the sky is left out of the picture, whose alpha then holds its coverage.";
        transparency.budget_mb: Int(1, 16_384), ACTS,
            "Device memory for a view's layers, in MiB. Past it, fewer are sorted and more approximated.";
        fog.enabled: Bool, ACTS, "Whether fog is drawn.";
        fog.self_shadow: Bool, ACTS, "Whether fog shadows itself.";
        fog.grid_pixel_size: Int(1, 64), ACTS, "A fog cell's width in pixels.";
        fog.grid_size_z: Int(1, 512), ACTS, "Fog cells along the view axis.";
        fog.history_weight: Float(0.0, 0.99), ACTS,
            "The share of the last frame's fog that is kept.";
        fog.view_distance: Float(0.1, 1e5), ACTS, "How far the fog grid reaches, in metres.";
        distance_field.voxel_size: Float(0.01, 10.0), ACTS,
            "The width of the distance field's voxels nearest to the camera, in metres.";
        distance_field.reach: Float(0.1, 100.0), ACTS,
            "The largest distance that the field holds, in metres.";
        streaming.budget_mb: Int(1, 16_384), ACTS,
            "Device memory for geometry, in MiB. What does not fit is drawn coarser.";
        streaming.texture_budget_mb: Int(1, 65_536), ACTS,
            "Device memory for materials' textures, in MiB. Past it, levels stream by what the views need.";
        streaming.terrain_budget_mb: Int(1, 2048), ACTS,
            "Device memory for the terrain's virtual texture, in MiB. Past it, its material runs for each pixel.";
        streaming.compressed_textures: Bool, ACTS,
            "Whether models' textures are drawn from their compressed form, or else from their images.";
        snow.budget_mb: Int(2, 400), ACTS,
            "Device memory for trails, in MiB. The farthest that do not fit are kept, and not drawn.";
        gpu.async_compute: Bool, ACTS,
            "Whether a second queue is used where the device has one. Read when the engine starts.";
        gpu.validation: Bool, ACTS,
            "Whether the Vulkan validation layer runs. Read when the engine starts.";
        gpu.profiling: Bool, ACTS, "Whether passes are timed on the device.";
        gpu.tuning: GpuTuning::KIND, ACTS, "Which kind of device the rasterizers are tuned for.";
        gpu.robustness: Bool, ACTS,
            "Whether shaders check their buffers' bounds. Read when the engine starts.";
        gpu.timeout: Float(1.0, 1e6), ACTS,
            "The seconds that one dispatch or draw may take before its frame counts as hung.";
    }
};

fn info(key: &str) -> Result<&'static SettingInfo> {
    let info = KEYS.iter().find(|info| info.key == key);
    info.ok_or_else(|| names::unknown("setting", key, KEYS.iter().map(|info| info.key)))
}

impl Settings {
    /// Every setting.
    pub fn list() -> &'static [SettingInfo] {
        KEYS
    }

    /// A setting's value, as [`Self::set`] takes it.
    pub fn get(&self, key: &str) -> Result<String> {
        Ok((info(key)?.field)(self).text())
    }

    /// Sets a setting from text, as `--set KEY=VALUE` does. On an error nothing changes.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let info = info(key.trim())?;
        let mut changed = self.clone();
        let field = (info.field_mut)(&mut changed);
        let word = value.trim().trim_matches('"').to_ascii_lowercase();
        if field.parse(&word).is_none() || !field.fits(info.kind) {
            return Err(info.refuse(value));
        }
        *self = changed;
        Ok(())
    }

    /// Checks the ranges, which assigning to a field does not.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        match KEYS.iter().find(|info| !(info.field)(self).fits(info.kind)) {
            Some(info) => Err(info.refuse(&(info.field)(self).text())),
            None => Ok(()),
        }
    }
}

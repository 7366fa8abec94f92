//! The one tree of settings.

mod keys;

pub use keys::{SettingInfo, SettingKind};

/// Which rasterizer draws triangles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RasterPath {
    /// Compute for small triangles, the hardware for large ones.
    #[default]
    Auto,
    /// Compute for all.
    Compute,
    /// A mesh shader for all.
    Mesh,
    /// A vertex shader for all.
    Vertex,
}

/// How edges are smoothed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AntiAliasing {
    /// Over several frames.
    #[default]
    Taa,
    /// Not at all: each pixel is sampled at its centre.
    Off,
}

/// How radiance is fitted to a display.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ToneMapper {
    /// Keeps base colours true, and compresses only highlights.
    #[default]
    Neutral,
    /// Like film: a wide range, in which bright colours fade to white.
    Agx,
}

/// What traces the rays of indirect light and reflections.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tracer {
    /// The hardware on a GPU that has ray queries, and else compute.
    #[default]
    Auto,
    /// A compute shader, on any device.
    Compute,
    /// Ray queries. A device without them refuses the frame.
    Hardware,
}

/// A row of the table of choices that depend on the kind of device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GpuTuning {
    /// The row for the device in use.
    #[default]
    Auto,
    /// For desktop, laptop and console-class GPUs.
    Desktop,
    /// For compute cards with little graphics hardware.
    DataCentre,
    /// For a software driver.
    Software,
}

/// Declares a branch of the tree with its defaults.
macro_rules! branch {
    ($(#[$doc:meta])* $name:ident {
        $($(#[$field_doc:meta])* $field:ident: $type:ty = $default:expr,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    };
}

branch! {
    /// How frames are drawn. A field's path is its key in `--set` and in scene files.
    Settings {
        /// Rasterization.
        raster: RasterSettings = RasterSettings::default(),
        /// Level of detail.
        lod: LodSettings = LodSettings::default(),
        /// Culling.
        cull: CullSettings = CullSettings::default(),
        /// Shadows.
        shadows: ShadowSettings = ShadowSettings::default(),
        /// Global illumination.
        gi: GiSettings = GiSettings::default(),
        /// Traced reflections.
        reflections: ReflectionSettings = ReflectionSettings::default(),
        /// The darkening of the sky's light in corners, where there is no global illumination.
        ambient_occlusion: AmbientOcclusionSettings = AmbientOcclusionSettings::default(),
        /// Anti-aliasing.
        aa: AntiAliasing = AntiAliasing::Taa,
        /// The share of the picture's width and height that is drawn, and then upscaled.
        render_scale: f32 = 1.0,
        /// Lowering `render_scale` to hold a frame time.
        dynamic_scale: DynamicScaleSettings = DynamicScaleSettings::default(),
        /// Multiplies radiance before tone mapping.
        exposure: f32 = 1.0,
        /// Whether a picture that would be blown out or nearly black is brought into range.
        auto_exposure: bool = true,
        /// The glow around bright pixels.
        bloom: BloomSettings = BloomSettings::default(),
        /// How radiance is fitted to a display.
        tone_mapper: ToneMapper = ToneMapper::Neutral,
        /// Whether the sky is left out of the picture, whose alpha then holds its coverage.
        transparent_background: bool = false,
        /// Surfaces that blend, add or transmit.
        transparency: TransparencySettings = TransparencySettings::default(),
        /// Volumetric fog.
        fog: FogSettings = FogSettings::default(),
        /// The distances to surfaces that fog reads.
        distance_field: DistanceFieldSettings = DistanceFieldSettings::default(),
        /// Memory for geometry and textures.
        streaming: StreamingSettings = StreamingSettings::default(),
        /// Trails in snow.
        snow: SnowSettings = SnowSettings::default(),
        /// The device.
        gpu: GpuSettings = GpuSettings::default(),
    }
}

branch! {
    /// The `raster` branch of [`Settings`].
    RasterSettings {
        /// Which rasterizer draws triangles.
        path: RasterPath = RasterPath::Auto,
    }
}

branch! {
    /// The `lod` branch of [`Settings`].
    LodSettings {
        /// The error allowed on screen, in pixels; 0 draws the source triangles.
        pixel_error: f32 = 1.0,
        /// Whether models with many instances are drawn from baked views where they are tiny.
        impostors: bool = true,
    }
}

branch! {
    /// The `cull` branch of [`Settings`].
    CullSettings {
        /// Whether hidden clusters are skipped.
        occlusion: bool = true,
        /// The room in the list of visible clusters. A frame that needs more is drawn coarser.
        max_clusters: u32 = 1 << 20,
        /// A view draws the instances whose mask shares a bit with this.
        mask: u32 = 255,
    }
}

branch! {
    /// The `shadows` branch of [`Settings`].
    ShadowSettings {
        /// Whether lights cast shadows.
        enabled: bool = true,
        /// Whether shadow pages are kept between frames.
        cache: bool = true,
        /// Device memory for shadow pages, in MiB. A full pool coarsens the shadows.
        budget_mb: u32 = 256,
        /// Shadow texels for each pixel, along a side.
        resolution: f32 = 1.0,
        /// The most point and spot lights that cast shadows at once.
        max_lights: u32 = 32,
    }
}

branch! {
    /// The `gi` branch of [`Settings`].
    GiSettings {
        /// Whether light bounces, and surfaces at any distance block the sky.
        enabled: bool = true,
        /// What traces its rays, and those of reflections.
        tracer: Tracer = Tracer::Auto,
    }
}

branch! {
    /// The `reflections` branch of [`Settings`].
    ReflectionSettings {
        /// Whether smooth surfaces mirror the scene, or else only the sky.
        enabled: bool = true,
    }
}

branch! {
    /// The `ambient_occlusion` branch of [`Settings`].
    AmbientOcclusionSettings {
        /// Whether nearby surfaces block the sky's light.
        enabled: bool = true,
        /// How far away they count, in metres.
        radius: f32 = 0.5,
    }
}

branch! {
    /// The `dynamic_scale` branch of [`Settings`].
    DynamicScaleSettings {
        /// The device's time for a frame, in milliseconds, that a lower scale is to hold; 0 turns it off.
        target_ms: f32 = 0.0,
        /// The lowest scale that it takes.
        min: f32 = 0.5,
    }
}

branch! {
    /// The `bloom` branch of [`Settings`].
    BloomSettings {
        /// The share of light that spreads into a glow; 0 turns it off.
        intensity: f32 = 0.04,
    }
}

branch! {
    /// The `fog` branch of [`Settings`].
    FogSettings {
        /// Whether fog is drawn.
        enabled: bool = true,
        /// Whether fog shadows itself.
        self_shadow: bool = true,
        /// A fog cell's width in pixels.
        grid_pixel_size: u32 = 8,
        /// Fog cells along the view axis.
        grid_size_z: u32 = 128,
        /// The share of the last frame's fog that is kept.
        history_weight: f32 = 0.9,
        /// How far the fog grid reaches, in metres.
        view_distance: f32 = 100.0,
    }
}

branch! {
    /// The `distance_field` branch of [`Settings`].
    DistanceFieldSettings {
        /// The width of the voxels nearest to the camera, in metres.
        voxel_size: f32 = 0.1,
        /// The largest distance that it holds, in metres.
        reach: f32 = 4.0,
    }
}

branch! {
    /// The `streaming` branch of [`Settings`].
    StreamingSettings {
        /// Device memory for geometry, in MiB. What does not fit is drawn coarser.
        budget_mb: u32 = 512,
        /// Device memory for materials' textures, in MiB. Past it, levels stream by what the views need.
        texture_budget_mb: u32 = 1024,
        /// Device memory for the terrain's virtual texture, in MiB. Past it, its material runs for each pixel.
        terrain_budget_mb: u32 = 256,
        /// Whether models' textures are drawn from their compressed form, or else from their images.
        compressed_textures: bool = true,
    }
}

branch! {
    /// The `transparency` branch of [`Settings`].
    TransparencySettings {
        /// Device memory for a view's layers, in MiB. Past it, fewer are sorted and more approximated.
        budget_mb: u32 = 1024,
    }
}

branch! {
    /// The `snow` branch of [`Settings`].
    SnowSettings {
        /// Device memory for trails, in MiB. The farthest that do not fit are kept, and not drawn.
        budget_mb: u32 = 32,
    }
}

branch! {
    /// The `gpu` branch of [`Settings`].
    GpuSettings {
        /// Whether a second queue is used where the device has one. Read when the engine starts.
        async_compute: bool = true,
        /// Whether the Vulkan validation layer runs. Read when the engine starts.
        validation: bool = false,
        /// Whether passes are timed on the device.
        profiling: bool = true,
        /// The row of the tuning table. Changing it uploads the scene and builds its programs again.
        tuning: GpuTuning = GpuTuning::Auto,
        /// Whether shaders check their buffers' bounds, and report an overrun as a validation
        /// message. Read when the engine starts.
        robustness: bool = false,
        /// The seconds that one dispatch or draw may take before its frame counts as hung.
        timeout: f32 = 45.0,
    }
}

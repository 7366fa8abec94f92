//! A Vulkan engine core for dense, moving geometry.
//!
//! A [`Scene`] holds what there is to draw, and an [`Engine`] draws it:
//!
//! ```
//! use sastrugi::glam::vec3;
//! use sastrugi::{Engine, FrameOptions, Instance, Mesh, Model, Scene, Settings};
//!
//! // Or `Model::load("helmet.gltf")`, or `SceneFile::load("village.toml")` for a whole scene.
//! let corners = vec![vec3(-1.0, 0.0, 0.0), vec3(1.0, 0.0, 0.0), vec3(0.0, 2.0, 0.0)];
//! let model = Model::from_mesh(Mesh::new(corners, vec![[0, 1, 2]]))?;
//!
//! let mut scene = Scene::new();
//! let model = scene.add_model(&model)?;
//! let instance = scene.add_instance(Instance::new(model))?;
//!
//! let mut engine = Engine::new(&Settings::default())?;
//! let mut options = FrameOptions::new([320, 180]);
//! options.pick = Some([160, 90]);
//! let frame = engine.render_settled(&mut scene, &options)?;
//! assert_eq!(frame.pick().map(|pick| pick.instance), Some(instance));
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("triangle.png");
//! frame.save_image(path)?;
//! # Ok::<(), sastrugi::Error>(())
//! ```
//!
//! Space is right-handed with Y up. Units are metres, seconds and degrees, and colours are linear.
//! Descriptors are `#[non_exhaustive]`: start from `new` or `default` and assign fields.
//!
//! The cargo features `import` (files other than Sastrugi's own and images), `cook` (meshes in
//! memory) and `procgen` (generated content) are on by default.
//! `tracy` sends CPU and GPU times to the Tracy profiler.
//!
//! A program written against one release works with every later one. Items hidden from these docs
//! serve Sastrugi's own tools, and are no part of that promise.

#![forbid(unsafe_code)]

mod animation;
#[cfg(feature = "procgen")]
pub mod building;
mod daylight;
mod decals;
#[cfg(feature = "cook")]
mod displace;
#[cfg(feature = "cook")]
mod dynamic;
mod engine;
mod files;
mod fog;
mod frame;
mod framing;
#[cfg(feature = "import")]
mod glb;
#[cfg(feature = "cook")]
mod grass;
pub mod host;
mod instances;
mod load;
mod nodes;
mod queries;
mod report;
mod scatter;
mod scene;
mod scene_file;
mod snow;
mod snow_history;
#[cfg(feature = "cook")]
mod terrain;
#[cfg(all(feature = "procgen", feature = "cook"))]
mod tree;
mod trim;
mod variants;
mod views;

#[cfg(feature = "cook")]
pub use displace::{Displacement, DisplacementRule};
pub use engine::{
    DeviceSurvey, Engine, EngineOptions, Film, MaterialError, ShaderPack, Surface, devices,
};
pub use frame::{Frame, FrameOptions, Pick};
/// The vector types in this API.
pub use glam;
#[cfg(feature = "cook")]
pub use grass::Grass;
#[cfg(feature = "cook")]
pub use load::Mesh;
pub use load::{CookOptions, Loader, Loading, Model, ModelInfo, VoxelGrid};
pub use queries::Triangles;
pub use report::{
    BinCounters, Counters, DeviceInfo, DeviceKind, FrameTimes, PassTime, ProgramStatistics, Queue,
    Report,
};
pub use sastrugi_geometry::files::{Mount, Source as MountedFile};
pub use sastrugi_geometry::{AlphaMode, Filter, Wrap};
#[cfg(feature = "import")]
pub use sastrugi_import::{HeightEncoding, HeightmapOptions};
pub use sastrugi_scene::{
    AmbientOcclusionSettings, AntiAliasing, BloomSettings, Camera, ColorSpace, CullSettings,
    CurveKey, DebugView, DistanceFieldSettings, DynamicScaleSettings, Error, ErrorKind,
    FogSettings, GiSettings, GpuSettings, GpuTuning, HeightFog, IesProfile, Instance, InstanceId,
    Light, LightId, LightKind, LodSettings, Material, MaterialId, MaterialTexture, ModelId, Param,
    Projection, RasterPath, RasterSettings, ReflectionSettings, Result, SettingInfo, SettingKind,
    Settings, Shader, ShadowSettings, Sky, StreamingSettings, Sun, Texture, ToneMapper, Tracer,
    Transform, TransparencySettings, Volume, VolumeId,
};
pub use sastrugi_scene::{Animation, Clip, Joint};
pub use sastrugi_scene::{BranchSource, Wind, WindBake};
pub use sastrugi_scene::{Decal, DecalId, SlotMaterials};
pub use sastrugi_scene::{InstanceKind, ModelNode, Ray, RayFilter, RayHit, RayTarget};
pub use sastrugi_scene::{LayerMap, Scatter, ScatterId};
pub use sastrugi_scene::{Line, Outline, Overlay, OverlayDraw, OverlayVertex};
pub use sastrugi_scene::{Snow, SnowSettings, Trails};
pub use sastrugi_scene::{View, ViewId, ViewTarget};
pub use scene::Scene;
pub use scene_file::SceneFile;
#[cfg(feature = "cook")]
pub use terrain::{Heightmap, Terrain, TerrainOptions};
#[cfg(all(feature = "procgen", feature = "cook"))]
pub use tree::{Tree, TreeKind};

#[cfg(all(doctest, feature = "import"))]
#[doc = include_str!("../../../docs/api.md")]
#[doc = include_str!("../../../docs/views.md")]
#[doc = include_str!("../../../docs/levels.md")]
#[doc = include_str!("../../../docs/animation.md")]
struct Manual;

#[cfg(all(doctest, feature = "cook"))]
#[doc = include_str!("../../../docs/games.md")]
#[doc = include_str!("../../../docs/saving.md")]
#[doc = include_str!("../../../docs/changing.md")]
struct GamesManual;

#[cfg(all(doctest, feature = "cook"))]
#[doc = include_str!("../../../docs/overlays.md")]
#[doc = include_str!("../../../docs/decals.md")]
struct OverlaysManual;

#[cfg(all(doctest, feature = "cook"))]
#[doc = include_str!("../../../docs/snow.md")]
struct SnowManual;

#[cfg(all(doctest, feature = "cook"))]
#[doc = include_str!("../../../docs/terrain.md")]
struct TerrainManual;

/// For Sastrugi's own command and viewer.
#[doc(hidden)]
pub mod internal {
    pub use sastrugi_geometry::abandon_unfinished_files;
    pub use sastrugi_geometry::{
        FACTORS, Factor, FactorKind, TEXTURE_SLOTS, factor_index, slot_index,
    };
    pub use sastrugi_render::Painter;
    pub use sastrugi_scene::names::unknown;

    #[cfg(all(feature = "procgen", feature = "import"))]
    pub use crate::building::export::zone_to_glb;
    #[cfg(feature = "import")]
    pub use crate::displace::file::displace_file;
    pub use crate::engine::DeclaredFrame;
    pub use crate::engine::limits::limit_scenes_to_devices;
    pub use crate::files::{extension, write_atomically};
    pub use crate::load::Cancellation;
    #[cfg(feature = "cook")]
    pub use crate::terrain::terrain_meshes;
    #[cfg(feature = "import")]
    pub use crate::terrain::terrain_to_glb;
}

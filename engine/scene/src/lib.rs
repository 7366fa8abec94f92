//! Internal to Sastrugi: what there is to draw, and what changed.
//!
//! The `sastrugi` crate re-exports the descriptors defined here, so their public items are bound by
//! its promise of stability unless they are `#[doc(hidden)]`.

#![forbid(unsafe_code)]

mod animation;
mod camera;
mod debug_view;
mod decal;
mod dynamic;
mod error;
pub mod files;
mod fog;
mod ground;
mod ies;
mod instance;
mod label_zones;
mod labels;
mod lamps;
mod light;
mod material;
mod mirror;
mod model_parts;
pub mod names;
pub mod node;
mod overlay;
mod param;
mod parents;
pub mod random;
mod rays;
mod room;
mod scatter;
mod scene;
mod settings;
mod shown;
mod slot_materials;
mod slots;
pub mod snow;
mod split;
mod texture;
mod view;
mod wind;

pub use animation::{Animation, Clip, Joint};
pub use camera::{Camera, Lens, Projection};
pub use debug_view::DebugView;
pub use decal::Decal;
pub use error::{Error, ErrorKind, Result};
pub use fog::{HeightFog, Volume};
pub use ground::{Ground, Heights, LayerMap};
pub use ies::IesProfile;
pub use instance::{Instance, MAX_POSITION, Transform};
pub use label_zones::LabelZone;
pub use labels::InstanceKind;
pub use lamps::MAX_LIGHTS;
pub use light::{Light, LightKind, Sky, Sun};
pub use material::{Material, MaterialTexture, Shader};
pub use mirror::{Mirror, WeakScene};
pub use model_parts::ModelNode;
pub use overlay::{Line, MAX_OUTLINES, Outline, Overlay, OverlayDraw, OverlayVertex};
pub use param::{CurveKey, MAX_CURVE_KEYS, Param};
pub use rays::{CompressedBvh, Ray, RayFilter, RayHit, RayTarget};
pub use room::{DeviceRoom, MAX_MESH_INSTANCES, limit_scenes_to_device};
pub use scatter::Scatter;
pub use scene::{Changes, MAX_MATERIALS, Scene, SceneModel};
pub use settings::{
    AmbientOcclusionSettings, AntiAliasing, BloomSettings, CullSettings, DistanceFieldSettings,
    DynamicScaleSettings, FogSettings, GiSettings, GpuSettings, GpuTuning, LodSettings, RasterPath,
    RasterSettings, ReflectionSettings, SettingInfo, SettingKind, Settings, ShadowSettings,
    SnowSettings, StreamingSettings, ToneMapper, Tracer, TransparencySettings,
};
pub use slot_materials::SlotMaterials;
pub use slots::{DecalId, InstanceId, LightId, MaterialId, ModelId, ScatterId, ViewId, VolumeId};
pub use snow::{Snow, Trails};
pub use texture::{ColorSpace, TexelBox, TexelFormat, TexelPatch, Texture, TextureData};
pub use view::{MAX_VIEWS, PlacedView, View, ViewTarget};
pub use wind::{BranchSource, Wind, WindBake};

//! Procedural building: voxels that assemble themselves into buildings and parks.
//!
//! A [`Zone`] turns voxels into [`Prop`]s, through a shape grammar or wave function collapse for
//! each category. It needs no device and no scene. [`ZoneInstances`] keeps a scene in step with it.
//!
//! ```
//! use sastrugi::building::ZoneLoader;
//! use sastrugi::glam::{DVec3, dvec3};
//!
//! let house = r#"
//!     start = { op = "faces", then = { op = "covered", open = "wall" } }
//!     pieces.wall.model = "wall.glb"
//! "#;
//! let town = r#"
//!     size = [32, 8, 32]
//!     categories.house.grammar = "house.toml"
//! "#;
//! // Or `Zone::load("town.toml")`.
//! let mut zone = ZoneLoader::new().with_file("house.toml", house).load_text(town, "town.toml")?;
//!
//! let hit = zone.raycast(dvec3(4.5, 10.0, 4.5), DVec3::NEG_Y).expect("it meets the ground");
//! let changes = zone.place(&hit, "house", &[])?;
//! assert_eq!(changes.spawn.len(), 4);
//! # Ok::<(), sastrugi::Error>(())
//! ```

#[cfg(feature = "import")]
pub(crate) mod export;
mod instances;

pub use instances::ZoneInstances;
pub use sastrugi_procgen::{
    Category, EditError, Hit, Piece, Prop, PropChanges, RuleContext, Stroke, Zone, ZoneLoader,
};

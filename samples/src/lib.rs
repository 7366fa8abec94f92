//! Sastrugi's samples. They use the public API alone, and generate all of their content.
//!
//! Each is `sample:NAME` for `sastrugi view` and `sastrugi render`, and an executable of that name.

#![forbid(unsafe_code)]

mod bricks;
mod builder;
mod content;
mod crowd;
mod dry_ice;
mod forest;
mod interior;
mod light_shafts;
mod lights;
mod programmable;
mod showcase;
mod snow;
mod strategy_map;

use sastrugi::{Loader, Result};
use sastrugi_viewer::{Content, Viewer};

pub use self::builder::zone_loader;
pub use self::crowd::{VIEW as CROWD_VIEW, Walkers, Way, walker_glb, ways as crowd_ways};
pub use self::dry_ice::add_dry_ice;

type Build = fn(&Loader) -> Result<Content>;

/// Every sample's name.
pub const NAMES: &[&str] = &[
    "showcase",
    "programmable",
    "lights",
    "interior",
    "dry-ice",
    "light-shafts",
    "forest",
    "bricks",
    "builder",
    "snow",
    "crowd",
    "strategy-map",
];

fn find(name: &str) -> Result<Build> {
    match name {
        "showcase" => Ok(showcase::build),
        "showcase-opaque" => Ok(showcase::build_opaque),
        "programmable" => Ok(programmable::build),
        "lights" => Ok(lights::build),
        "interior" => Ok(interior::build),
        "dry-ice" => Ok(dry_ice::build),
        "light-shafts" => Ok(light_shafts::build),
        "forest" => Ok(forest::build),
        "bricks" => Ok(bricks::build),
        "builder" => Ok(builder::build),
        "snow" => Ok(snow::build),
        "crowd" => Ok(crowd::build),
        "strategy-map" => Ok(strategy_map::build),
        _ => Err(sastrugi::internal::unknown("sample", name, NAMES.iter().copied())),
    }
}

/// Generates a sample. Its models are cooked once, and then come from the loader's cache.
pub fn load(name: &str, loader: &Loader) -> Result<Content> {
    find(name)?(loader)
}

/// A viewer that generates the sample once its window is open.
pub fn viewer(name: &str) -> Result<Viewer> {
    Ok(Viewer::generated(name, find(name)?))
}

//! An editor in which voxels assemble themselves into houses, keeps and parks.

mod editor;
pub(crate) mod kit;

use sastrugi::building::ZoneLoader;
use sastrugi::glam::{dvec3, vec3};
use sastrugi::{Loader, Result, SceneFile};
use sastrugi_viewer::Content;

use self::editor::Editor;
use self::kit::Kit;

/// Knows the `builder` sample's grammars and its tile set.
pub fn zone_loader() -> ZoneLoader {
    ZoneLoader::new()
        .with_file("brick.toml", include_str!("brick.toml"))
        .with_file("stone.toml", include_str!("stone.toml"))
        .with_file("park.toml", include_str!("park.toml"))
}

pub fn build(loader: &Loader) -> Result<Content> {
    let mut file = SceneFile::default();
    let scene = &mut file.scene;
    let zone = zone_loader().load_text(include_str!("town.toml"), "town.toml")?;
    let kit = Kit::generate(loader, scene)?;
    let editor = Editor::new(zone, kit, scene)?;

    let mut sun = scene.sun();
    (sun.direction, sun.color, sun.intensity) =
        (vec3(0.42, -0.58, -0.7), vec3(1.0, 0.9, 0.76), 4.5);
    scene.set_sun(sun)?;
    let target = dvec3(-2.0, 3.0, -2.0);
    scene.look_at(dvec3(13.0, 16.0, 33.0), target)?;
    file.camera_target = Some(target);
    Ok(Content::from(file).with_behavior(editor))
}

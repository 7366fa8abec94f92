//! What a material can do during rasterization: move vertices, drop pixels and push depth.

mod exhibits;
mod wall;

use sastrugi::glam::{dvec3, vec3};
use sastrugi::{Loader, Result, SceneFile};
use sastrugi_viewer::Content;

use self::exhibits::Yard;
use self::wall::Wall;
use crate::content::noise;

pub fn build(loader: &Loader) -> Result<Content> {
    let mut file = SceneFile::default();
    let mut yard = Yard::new(&mut file.scene, loader, noise::volume()?);
    yard.flag()?;
    yard.dissolving_knot()?;
    yard.fence()?;
    yard.blended_rocks()?;
    let wall = Wall::build(&mut yard)?;
    yard.ground()?;

    let scene = &mut file.scene;
    scene.set_param("wind", 1.0)?;
    let mut sun = scene.sun();
    (sun.direction, sun.color, sun.intensity) =
        (vec3(0.85, -0.5, -0.3), vec3(1.0, 0.88, 0.72), 5.5);
    scene.set_sun(sun)?;
    let mut sky = scene.sky();
    sky.intensity = 1.7;
    scene.set_sky(sky)?;
    let target = dvec3(0.0, 1.5, 0.0);
    scene.look_at(dvec3(0.0, 2.0, 6.4), target)?;
    file.camera_target = Some(target);
    Ok(Content::from(file).with_behavior(wall))
}

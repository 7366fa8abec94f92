//! Generated meshes, textures and materials that several samples use.

pub mod ground;
pub mod landscape;
pub mod noise;
pub mod rock;
pub mod scatter;
pub mod shapes;

use sastrugi::glam::{Vec3, vec3};
use sastrugi::{Material, Param, Shader, Texture};

/// A material's hooks, after the functions in `content/common.glsl`.
macro_rules! hooks {
    ($($file:literal),+) => {
        $crate::content::shader(&[$(($file, include_str!($file))),+])
    };
}
pub(crate) use hooks;

/// Joins files, given by name and text, into a shader that is named after the last.
pub fn shader(files: &[(&str, &str)]) -> Shader {
    let texts = files.iter().map(|(_, text)| *text);
    let source: String = [include_str!("common.glsl")].into_iter().chain(texts).collect();
    Shader::new(files.last().map_or("common.glsl", |(name, _)| name), &source)
}

/// Adds a number with the ends of its slider in the viewer.
pub fn with_slider(material: Material, name: &str, value: f32, range: [f32; 2]) -> Material {
    let mut material = material.with_param(name, value);
    material.param_ranges.insert(name.to_owned(), range);
    material
}

/// Weathered stone with lichen. `shader` includes `stone.glsl`.
pub fn stone(name: &str, shader: Shader, noise: &Texture) -> Material {
    let material = Material::new(name)
        .with_shader(shader)
        .with_texture("noise", noise.clone())
        .with_param("cool", Param::Color(vec3(0.23, 0.23, 0.235)))
        .with_param("warm", Param::Color(vec3(0.42, 0.33, 0.24)))
        .with_param("lichen_color", Param::Color(vec3(0.42, 0.44, 0.27)));
    with_slider(with_slider(material, "lichen", 0.45, [0.0, 1.0]), "bumps", 0.5, [0.0, 2.0])
}

/// Soil, gravel and moss.
pub fn soil(noise: &Texture) -> Material {
    let material = Material::new("ground")
        .with_shader(hooks!("ground.glsl"))
        .with_texture("noise", noise.clone())
        .with_param("soil", Param::Color(vec3(0.24, 0.185, 0.125)))
        .with_param("moss_color", Param::Color(vec3(0.115, 0.14, 0.04)));
    with_slider(material, "moss", 0.45, [0.0, 1.0])
}

/// A direction of which all are equally likely.
pub fn random_direction(random: &mut fastrand::Rng) -> Vec3 {
    let (y, turn) = (random.f32() * 2.0 - 1.0, random.f32() * std::f32::consts::TAU);
    let radius = (1.0 - y * y).sqrt();
    vec3(radius * turn.cos(), y, radius * turn.sin())
}

/// The hooks of a rock that [`scatter::rock`] places.
pub fn rock_hooks() -> Shader {
    hooks!("stone.glsl", "rock.glsl")
}

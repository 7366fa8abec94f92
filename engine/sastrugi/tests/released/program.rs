//! A program written against the first release's manual. It stands for the programs that users have:
//! never edit it.

use sastrugi::glam::{Vec3, Vec4, dvec3, vec3};
use sastrugi::*;

pub fn main() -> Result<()> {
    let corners = vec![vec3(-1.0, -1.0, 0.0), vec3(1.0, -1.0, 0.0), vec3(0.0, 2.0, 0.0)];
    let mut scene = Scene::new();
    let sail = scene.add_model(&Model::from_mesh(Mesh::new(corners, vec![[0, 1, 2]]))?)?;

    let hook = "vec3 world_position_offset(Vertex v) { return vec3(0, 0, params.gust * v.time); }";
    let mut cloth = Material::new("cloth").with_shader(Shader::new("cloth.glsl", hook));
    (cloth.base_color, cloth.emissive) = (Vec4::W, vec3(0.5, 0.5, 0.0));
    (cloth.alpha_mode, cloth.two_sided, cloth.max_offset) = (AlphaMode::Opaque, true, 0.75);
    let green = Texture::from_rgba8("green", [1, 1, 1], vec![0, 255, 0, 255], ColorSpace::Srgb)?;
    cloth.emissive_texture = Some(green.into());
    let cloth = scene.add_material(cloth.with_param("gust", 0.5))?;
    let boat = scene.add_instance(Instance::new(sail).with_material(cloth))?;

    let (mut sun, mut sky) = (Sun::default(), Sky::default());
    (sun.intensity, sky.intensity) = (0.0, 0.0);
    scene.set_sun(sun)?;
    scene.set_sky(sky)?;
    let camera = Camera::look_at(dvec3(0.0, 0.0, 5.0), dvec3(0.0, 0.0, 0.0), Vec3::Y);
    scene.set_camera(camera.with_projection(Projection::Perspective { fov_y: 40.0 }))?;

    let mut settings = Settings::default();
    (settings.aa, settings.shadows.enabled) = (AntiAliasing::Off, false);
    settings.set("ambient_occlusion.enabled", "false")?;
    let mut engine = Engine::new(&settings)?;
    let mut options = FrameOptions::new([33, 33]);
    (options.read_linear, options.read_depth, options.pick) = (true, true, Some([16, 16]));
    for step in 0..3 {
        options.time = f64::from(step);
        scene.set_transforms(&[(boat, Transform::at(dvec3(0.0, 0.0, -options.time)))])?;
        engine.submit(&mut scene, &options)?;
    }
    let frames = engine.wait()?;

    // The boat moves away by 1 m a second, and its hook brings it back by 0.5 m, up to 0.75 m.
    assert_eq!(frames.len(), 3);
    for (frame, depth) in frames.iter().zip([5.0, 5.5, 6.25]) {
        let center = 16 * 33 + 16;
        assert!((frame.depth().unwrap()[center] - depth).abs() < 0.01);
        assert!(
            Vec3::from_slice(&frame.linear().unwrap()[center]).abs_diff_eq(Vec3::Y / 2.0, 0.01)
        );
        assert_eq!(frame.pick().map(|pick| (pick.instance, pick.material)), Some((boat, cloth)));
        assert_eq!(frame.report().counters.triangles, 1);
    }

    scene.remove_instance(boat)?;
    let stale = scene.set_transforms(&[(boat, Transform::default())]).unwrap_err();
    assert_eq!(stale.kind(), ErrorKind::StaleHandle);
    Ok(())
}

//! Terrain on the device: its tiles, what hooks read of it, and grass.

use glam::{DAffine3, DVec2, DVec3, Vec3, Vec3Swizzles};
use sastrugi::{
    DebugView, Grass, Heightmap, LayerMap, Sky, Sun, Terrain, TerrainOptions, Transform, Volume,
};
use sastrugi_tests::{Camera, Solid, World, meshes};

use crate::rig::{Rig, Shot, assert_depth, hooks};

/// 97x97 samples: a plain, and rough hills beyond the 30th column.
fn landscape() -> (Heightmap, TerrainOptions) {
    let mut random = fastrand::Rng::with_seed(3);
    let height = |index: u32| {
        let (x, z) = ((index % 97) as f32, (index / 97) as f32);
        let hills = 5.0 * (0.11 * x).sin() * (0.09 * z).cos() + 0.6 * random.f32();
        if x < 30.0 { 0.0 } else { hills }
    };
    let mut options = TerrainOptions::default();
    (options.spacing, options.height_scale, options.tile_size) = (0.3, 0.3, Some(24));
    (Heightmap::new([97; 2], (0..97 * 97).map(height).collect()).unwrap(), options)
}

fn terrain_at(position: DVec3) -> Terrain {
    let (map, options) = landscape();
    let mut terrain = Terrain::new(&map, &options).unwrap();
    terrain.position = position;
    terrain
}

fn look_down(rig: &mut Rig, at: DVec3, span: f64) {
    rig.camera = Camera::looking(at + DVec3::Y * 20.0, at).orthographic(span);
    rig.camera.up = DVec3::NEG_Z;
}

/// Each pixel's colour, with the X and Z of its ray.
fn from_above(rig: &Rig, shot: &Shot) -> Vec<(f64, f64, Vec3)> {
    let pixel = |index: u32| DVec2::new((index % rig.size[0]).into(), (index / rig.size[0]).into());
    let origin = |index| rig.camera.ray(pixel(index) + 0.5, rig.size).origin;
    (0..).zip(&shot.color.pixels).map(|(i, &color)| (origin(i).x, origin(i).z, color)).collect()
}

#[test]
fn tiles_are_the_meshers_surface_and_show_no_crack_at_any_error() {
    let (mut rig, origin) = (Rig::exact(), DVec3::new(4e7, -300.0, -1e6));
    rig.scene.set_terrain(Some(terrain_at(origin))).unwrap();
    rig.camera = Camera::looking([2.0, 7.0, 31.0], [16.0, 0.0, 14.0]).shifted(origin);
    let (map, options) = landscape();
    let source = sastrugi::internal::terrain_meshes(&map, &options).unwrap();
    let world = World::new(Solid::of_model(&source, &[DAffine3::from_translation(origin)]));
    assert_depth(&rig.depth(), &world.depth(&rig.camera, rig.size));

    rig.camera = Camera::looking([13.0, 12.0, 17.0], [14.4, 0.0, 14.4]).shifted(origin);
    let mut counts = Vec::new();
    for error in [0.0, 1.0, 4.0] {
        rig.settings.lod.pixel_error = error;
        let shot = rig.shoot(DebugView::Lit);
        assert_eq!(shot.depth.covered(), shot.depth.pixels.len(), "at {error} pixels");
        counts.push(shot.counters().triangles);
    }
    assert!(2 * counts[2] < counts[0], "{counts:?}");
}

#[test]
fn a_surface_hook_reads_what_the_host_does_also_after_edits() {
    let mut rig = Rig::exact();
    let glsl = "void surface(Fragment f, inout Surface s) {
        vec2 at = f.position.xz;
        s.base_color = params.layers != 0.0
            ? vec3(float(terrain_type(at)) / 8.0, terrain_weight(at, 1u), terrain_weight(at, 2u))
            : vec3(0.5 + 20.0 * (terrain_height(at) - f.position.y), 0.5 + 0.5 * terrain_normal(at).xz);
    }";
    let material = rig.material(hooks(glsl).with_param("layers", 0.0));
    let mut terrain = terrain_at(DVec3::new(-100.25, 3.5, 7.0));
    terrain.material = Some(material);
    look_down(&mut rig, terrain.position + DVec3::new(14.4, 0.0, 14.4), 18.0);
    rig.scene.set_terrain(Some(terrain)).unwrap();

    let check = |rig: &mut Rig, layers: bool| {
        rig.set_param(material, "layers", f32::from(layers));
        let shot = rig.shoot(DebugView::Albedo);
        let terrain = rig.scene.terrain().unwrap();
        let is_wrong = |&&(x, z, color): &&(f64, f64, Vec3)| {
            let weight = |layer| terrain.weight_at(x, z, layer).unwrap_or(0.0);
            let expected = match layers {
                true => {
                    Vec3::new(terrain.type_at(x, z).unwrap_or(0) as f32 / 8.0, weight(1), weight(2))
                }
                false => 0.5 + 0.5 * terrain.normal(x, z).unwrap().with_y(0.0).yxz(),
            };
            !color.abs_diff_eq(expected, 0.02)
        };
        let pixels = from_above(rig, &shot);
        let wrong: Vec<_> = pixels.iter().filter(is_wrong).collect();
        assert!(wrong.len() * 500 < pixels.len(), "{} are wrong, as {:?}", wrong.len(), wrong[0]);
    };
    check(&mut rig, false);
    check(&mut rig, true);
    let ramp = Heightmap::new([20, 30], (0..600).map(|i| (i % 20) as f32 * 0.4).collect()).unwrap();
    rig.scene.edit_terrain(|terrain| terrain.replace_heights([15, 40], &ramp)).unwrap();
    check(&mut rig, false);

    let mut random = fastrand::Rng::with_seed(5);
    let mut bytes = |count: u32, below: u8| (0..count).map(|_| random.u8(..below)).collect();
    let maps = [
        (
            LayerMap::from_types([13, 35], bytes(13 * 35, 8)),
            LayerMap::from_types([5, 9], bytes(45, 8)),
        ),
        (
            LayerMap::from_weights([7, 21], 3, bytes(7 * 21 * 3, 255)),
            LayerMap::from_weights([4, 9], 3, bytes(4 * 9 * 3, 255)),
        ),
    ];
    // This one is beyond a software driver's range for one buffer.
    let stripes = (0..12_000).flat_map(|row| [(row / 701 % 8) as u8; 16_384]).collect();
    let vast = (
        LayerMap::from_types([16_384, 12_000], stripes),
        LayerMap::from_types([9_000, 9_000], vec![5; 81_000_000]),
    );
    for (whole, part) in maps.into_iter().chain([vast]) {
        let mut terrain = rig.scene.terrain().unwrap().clone();
        terrain.set_layers(Some(whole.unwrap()));
        rig.scene.set_terrain(Some(terrain)).unwrap();
        check(&mut rig, true);
        rig.scene.edit_terrain(|terrain| terrain.replace_layers([2, 11], &part?)).unwrap();
        check(&mut rig, true);
    }
}

#[test]
fn a_cached_shadow_follows_an_offset_that_reads_the_terrain() {
    let mut rig = Rig::exact();
    (rig.settings.shadows.enabled, rig.size) = (true, [95, 63]);
    let mut sun = Sun::default();
    (sun.direction, sun.angle) = (Vec3::NEG_Y, 0.0);
    rig.scene.set_sun(sun).unwrap();
    let types = |kind| LayerMap::from_types([1, 1], vec![kind]);
    let mut terrain = terrain_at(DVec3::new(-4.0, 0.0, -14.0));
    terrain.set_layers(types(0).ok());
    rig.scene.set_terrain(Some(terrain)).unwrap();
    look_down(&mut rig, DVec3::ZERO, 4.0);

    let glsl =
        "vec3 world_position_offset(Vertex v) { return vec3(terrain_type(v.position.xz), 0, 0); }";
    let (ball, material) = (rig.model(meshes::sphere(8)), rig.material(hooks(glsl)));
    let pose = Transform { scale: Vec3::splat(0.4), ..Transform::at(DVec3::Y * 2.0) };
    let ball = rig.add_with(ball, material, pose);
    rig.scene.edit_instance(ball, |ball| ball.visible = false).unwrap();
    for kind in [0, 1] {
        rig.scene.edit_terrain(|terrain| terrain.replace_layers([0, 0], &types(kind)?)).unwrap();
        let shot = rig.shoot(DebugView::Shadow);
        let dark: Vec<_> = from_above(&rig, &shot).into_iter().filter(|it| it.2.x < 0.5).collect();
        let middle = dark.iter().map(|it| it.0).sum::<f64>() / dark.len() as f64;
        assert!((middle - f64::from(kind)).abs() < 0.05, "{middle}");
        assert_eq!(rig.shoot(DebugView::Shadow).counters().shadow_pages_drawn, 0);
    }
}

#[test]
fn fog_can_lie_on_the_terrain() {
    let mut rig = Rig::exact();
    let fog = &mut rig.settings.fog;
    (fog.enabled, fog.grid_pixel_size, fog.grid_size_z, fog.view_distance) = (true, 2, 128, 25.0);
    rig.size = [63, 41];
    let (mut sun, mut sky) = (Sun::default(), Sky::default());
    (sun.intensity, sky.intensity) = (0.0, 0.0);
    rig.scene.set_sun(sun).unwrap();
    rig.scene.set_sky(sky).unwrap();
    let mut glow = sastrugi::Material::new("glow");
    glow.emissive = Vec3::ONE;
    let ramp = Heightmap::new([2, 2], vec![0.0, 6.0, 0.0, 6.0]).unwrap();
    let mut options = TerrainOptions::default();
    options.spacing = 40.0;
    let mut terrain = Terrain::new(&ramp, &options).unwrap();
    terrain.material = Some(rig.material(glow));
    rig.scene.set_terrain(Some(terrain)).unwrap();
    look_down(&mut rig, DVec3::new(20.0, 0.0, 20.0), 20.0);

    // A blanket 2 m thick, where a box of even fog would be 4 to 9 m deep.
    let glsl = "void medium(Froxel f, inout Medium m) {
        m.extinction = 0.25 * (1.0 - smoothstep(1.5, 2.5, f.position.y - terrain_height(f.position.xz)));
    }";
    let mut volume = Volume::new(DVec3::new(20.0, 4.0, 20.0), Vec3::new(60.0, 12.0, 60.0));
    volume.material = Some(rig.material(hooks(glsl)));
    rig.scene.add_volume(volume).unwrap();
    for color in rig.shoot(DebugView::Lit).surface() {
        assert!((color.x / (-0.5f32).exp() - 1.0).abs() < 0.05, "{color}");
    }
}

#[test]
fn grass_grows_on_its_layer_near_the_camera_and_sways() {
    let mut rig = Rig::new();
    rig.size = [159, 101];
    let mut terrain =
        Terrain::new(&Heightmap::new([41; 2], vec![0.0; 41 * 41]).unwrap(), &Default::default())
            .unwrap();
    terrain.set_layers(LayerMap::from_types([2, 1], vec![0, 1]).ok());
    rig.scene.set_terrain(Some(terrain)).unwrap();
    rig.camera = Camera::looking([20.0, 3.0, 38.0], [20.0, 0.0, 32.0]);
    let bare = rig.depth();

    let mut grass = Grass::default();
    grass.cull_distance = 9.0;
    let mut scatter = grass.scatter(&mut rig.scene).unwrap();
    scatter.layers = vec![1];
    rig.scene.add_scatter(scatter).unwrap();
    let shot = rig.shoot(DebugView::Lit);
    assert!(shot.report.clamped_materials.is_empty());
    let blades = (0..bare.pixels.len()).filter(|&i| shot.depth.pixels[i] < bare.pixels[i] - 0.02);
    let place = |i: usize| {
        let ray = rig.camera.ray(DVec2::new((i % 159) as f64, (i / 159) as f64) + 0.5, rig.size);
        ray.origin + ray.direction * f64::from(shot.depth.pixels[i])
    };
    let blades: Vec<_> = blades.map(place).collect();
    assert!(blades.len() > 800, "{}", blades.len());
    for blade in blades {
        assert!(
            blade.x > 18.8 && blade.y < 0.6 && blade.distance(rig.camera.position) < 9.3,
            "{blade}"
        );
    }
    rig.time = 0.8;
    let moved =
        rig.depth().pixels.into_iter().zip(shot.depth.pixels).filter(|(a, b)| (a - b).abs() > 0.05);
    assert!(moved.count() > 400);
}

//! A scene with some of everything, saved and loaded.

use std::collections::BTreeSet;
use std::path::Path;

use glam::{Affine2, DMat4, DVec2, DVec3, Quat, Vec2, Vec3, Vec4, dvec3, vec3};
use sastrugi::*;
use sastrugi_tests::car;

use crate::rig::at;

const START: &str = "models.car = { path = 'car.gltf', light_scale = 9, max_edge = 2 }
    [[instances]]
    model = 'car'
    grid = { count = [1, 1, 2], spacing = -3 }
    keys = [{ time = 0, position = [0, 2, 0], rotation = [0, 0, 0] }, { time = 1, rotation = [0, 40, 0] },
        { time = 1, position = [0, 3, 0], data = [0, 0, 0, 0] }, { time = 4, data = [1, 2, 3, 4] }]
    [[instances]]
    of = 0
    node = 'door'
    keys = [{ time = 0, scale = 1 }, { time = 4, scale = 2 }]
    [[views]]
    size = [16, 16]
    view = 'normals'
    settings.exposure = 2
    camera.keys = [{ time = 0, position = [0, 9, 9], fov_y = 30 }, { time = 3, position = [5, 9, 9], fov_y = 60 }]";
const IES: &str =
    "IESNA:LM-63-2002\nTILT=NONE\n1 1000 1 3 1 1 2 0 0 0\n1 1 10\n0 45.5 90\n0\n10 90 0\n";

fn texture(size: [u32; 3], space: ColorSpace) -> Texture {
    let texels = (0..4 * size.iter().product::<u32>()).map(|at| (at * 37 % 251) as u8);
    Texture::from_rgba8("a \"name\"/../x", size, texels.collect(), space).unwrap()
}

fn add_things(file: &mut SceneFile, folder: &Path) -> Result<()> {
    let (scene, cars) = (&mut file.scene, &file.instances[0]);
    let hook = "vec3 world_position_offset(Vertex v) { return vec3(0, params.lift * scene_params.gust, 0); }";
    let mut cloth =
        Material::new("cloth\n").with_shader(Shader::new("cloth", hook)).with_param("lift", 0.1);
    cloth = cloth.with_param("n", -3).with_param("glow", Param::Color(vec3(200.0, 100.0, 0.0)));
    cloth = cloth
        .with_param("ramp", Param::Curve(vec![CurveKey { at: 0.5, color: Vec4::splat(255.0) }]));
    cloth.param_ranges.insert("lift".into(), [-1.0, 1.0]);
    cloth
        .textures
        .insert("floats".into(), Texture::from_rgba32f("f", [1; 3], &[1e9, -2.0, 0.1, 1.0])?);
    let mut slot =
        MaterialTexture::from(texture([4, 4, 1], ColorSpace::Linear).with_filter(Filter::Nearest));
    slot.texture_from_uv = Affine2::from_angle(0.3);
    (cloth.base_color_texture, cloth.two_sided) = (Some(slot), true);
    scene.set_param("gust", 2.0)?;
    let corners = vec![vec3(-1.0, 0.0, 0.0), vec3(1.0, 0.0, 0.0), vec3(0.0, 2.0, 0.0), Vec3::ONE];
    let mut mesh = Mesh::new(corners, vec![[0, 1, 2], [1, 3, 2]]);
    (mesh.uv_sets, mesh.triangle_materials) =
        (vec![vec![Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE]], vec![0, 1]);
    let mut screen = Material::new("cloth\n");
    (screen.emissive_texture, screen.emissive) =
        (Some(scene.view_texture(file.views[0])?.into()), Vec3::ONE);
    let own = [cloth, screen];
    let sail =
        scene.add_model(&Loader::new().mesh(mesh.clone(), &own, &CookOptions::default())?)?;
    let rope = scene.add_dynamic_model(mesh, &own)?;
    scene.add_dynamic_model(Mesh::default(), &[])?;
    let paint = texture([2, 2, 1], ColorSpace::Srgb).with_wrap(Wrap::Mirror).to_editable()?;
    paint.write_rgba8([0; 3], [1; 3], &[255, 0, 0, 255])?;
    let mut red = Material::new("");
    (red.base_color_texture, red.alpha_mode) = (Some(paint.into()), AlphaMode::Mask);
    let red = scene.add_material(red)?;

    let mut flag = Instance::new(sail).with_slot_material(1, red).with_tint(vec3(2.0, 1.0, 0.1));
    (flag.mask, flag.wind_phase, flag.cull_distance, flag.casts_shadow) =
        (3, Some(0.25), 80.0, false);
    flag.transform = Transform { rotation: Quat::from_rotation_z(0.2), ..at([-3.0, 4.0, 2.0]) };
    let child = scene.add_instance(flag.clone())?;
    let hidden = scene.add_instance(Instance::new(rope).with_transform(at([4.0, 5.0, 0.0])))?;
    scene
        .add_instance(Instance::new(rope).with_material(red).with_transform(at([6.0, 2.0, 2.0])))?;
    scene.set_host_id(child, u64::MAX)?;
    scene.set_instance_name(child, "wheel")?;
    let [handle, front, back] =
        ["handle", "front", "back"].map(|it| scene.node(cars[0], it).unwrap());
    scene.set_parent(child, Some(handle))?;
    scene.set_parent(hidden, Some(back))?;
    scene.edit_instance(back, |it| it.visible = false)?;
    let wheel = scene.node(cars[0], "front/wheel")?;
    scene.set_parent(wheel, None)?;
    scene.remove_instance(front)?;
    let spare = scene.instance(wheel).unwrap().clone().with_transform(at([-6.0, 5.0, 0.0]));
    scene.add_instance(spare)?;
    let door = scene.node(cars[1], "door")?;
    scene.edit_light(scene.instance_lights(door)[0], |it| it.color.x = 200.0)?;
    scene.set_transforms(&[(cars[1], at([0.0, 1.0, -5.0]))])?;
    let paint = scene.model_materials(file.models["car"]).unwrap()[0];
    scene.edit_material(paint, |it| (it.name, it.metallic) = ("blue".into(), 0.1))?;

    std::fs::write(folder.join("lamp.ies"), IES).unwrap();
    let mut lamp = Light::spot(dvec3(0.0, 8.0, 4.0), vec3(0.1, -1.0, 0.0), 60.0, 90.0);
    (lamp.ies, lamp.range, lamp.mask) =
        (Some(Loader::new().ies_profile(folder.join("lamp.ies"))?), 30.0, 1);
    std::fs::remove_file(folder.join("lamp.ies")).unwrap();
    let lamp = scene.add_light(lamp)?;
    scene.set_light_parent(lamp, Some(child))?;
    scene.add_light(Light::directional(vec3(1.0, -1.0, -1.0), 0.5))?;
    let mut mark = Decal::new(red, dvec3(2.0, 0.0, 4.0), Vec3::splat(4.0)).facing(Vec3::Y);
    (mark.order, mark.opacity, mark.max_angle) = (-2, 0.7, 60.0);
    let mark = scene.add_decal(mark)?;
    scene.set_decal_parent(mark, Some(wheel))?;
    let mut sky = scene.sky();
    (sky.environment, sky.rotation) = (Some(texture([8, 4, 1], ColorSpace::Linear)), 30.0);
    scene.set_sky(sky)?;
    scene.set_sun(Sun::default())?;
    scene.set_wind(Wind::new(Vec2::Y, 2.0))?;
    scene.set_height_fog(Some(HeightFog::default()))?;
    let mut cloud = Volume::new(DVec3::Y, vec3(1.0, 2.0, 3.0));
    (cloud.texture, cloud.material, cloud.self_shadow) =
        (Some(texture([2; 3], ColorSpace::Srgb)), Some(red), false);
    scene.add_volume(cloud)?;
    flag.transform.scale = Vec3::splat(0.3);
    add_land(scene, flag)
}

fn add_land(scene: &mut Scene, bush: Instance) -> Result<()> {
    let heights = |size: [u32; 2], top: f32| {
        Heightmap::new(
            size,
            Vec::from_iter((0..size[0] * size[1]).map(|at| top / (1 + at % 7) as f32)),
        )
    };
    let mut options = TerrainOptions::default();
    (options.height_scale, options.tile_size, options.spacing) = (0.37, Some(8), 1.5);
    let mut terrain = Terrain::new(&heights([17, 12], 1.0)?, &options)?;
    terrain.position = dvec3(-12.0, -0.5, -8.0);
    terrain.set_layers(Some(LayerMap::from_weights(
        [2, 1],
        5,
        vec![9, 9, 9, 255, 200, 7, 7, 7, 255, 90],
    )?));
    terrain.replace_heights([3, 2], &heights([2, 2], 3.3)?)?;
    scene.set_terrain(Some(terrain))?;
    let tiles = scene.terrain_instances().to_vec();
    scene.edit_instance(tiles[1], |it| it.tint = Vec3::Y)?;
    scene.remove_instance(tiles[0])?;
    let mut scatter = Scatter::new(vec![bush.clone(), Instance::new(bush.model)], 0.1);
    (scatter.layers, scatter.scale, scatter.seed) = (vec![4], [0.5, 0.9], 7);
    scatter.density_map = Some(LayerMap::from_types([2, 1], vec![0, 3])?);
    let id = scene.add_scatter(scatter)?;
    let copies = Vec::from_iter(scene.scatter_instances(id));
    scene.remove_instance(copies[0])?;
    scene.set_instance_name(copies[1], "old oak")?;
    scene.set_transforms(&[(copies[2], at([8.0, 0.0, 5.0]))])?;
    let mut snow = Snow::default();
    (snow.area, snow.texel_size) = (Some([DVec2::new(-4.0, 4.0), DVec2::splat(7.0)]), 0.1);
    (snow.mask, snow.contact_height) = (Some(texture([2, 2, 1], ColorSpace::Linear)), Some(0.5));
    scene.set_snow(Some(snow))?;
    let lying = Transform { rotation: Quat::from_rotation_x(1.5), ..at([0.0, -0.3, 4.5]) };
    scene.stamp_trails(&[Instance::new(bush.model).with_transform(lying)])
}

/// All that can be read of a scene, in an order and a form that do not depend on handles.
fn describe(scene: &Scene) -> BTreeSet<String> {
    let texels = |it: &Texture| match it.view() {
        Some(_) => format!("{:?}", it.sampler()),
        None => format!("{:?}", (it.to_ktx2(), it.sampler(), it.is_editable())),
    };
    let name = |id: Option<InstanceId>| id.map(|id| scene.instance_name(id));
    let mut all = Vec::new();
    for (id, instance) in scene.instances() {
        let local = instance.clone().with_transform(scene.local_transform(id).unwrap());
        let lights = scene
            .instance_lights(id)
            .iter()
            .map(|&it| scene.light(it).map(|it| (it.color, it.intensity)));
        let family = (
            name(Some(id)),
            name(scene.parent(id)),
            name(scene.node_owner(id)),
            Vec::from_iter(lights),
        );
        all.push(format!(
            "{:?}",
            (local, family, scene.host_id(id), scene.is_shown(id), scene.instance_kind(id))
        ));
    }
    for (_, material) in scene.materials() {
        let (mut plain, mut textures) = (material.clone(), Vec::new());
        textures.extend(std::mem::take(&mut plain.textures).values().map(texels));
        for slot in plain.standard_textures_mut().into_iter().filter_map(Option::take) {
            textures.push(format!("{} {}", texels(&slot.texture), slot.texture_from_uv));
        }
        all.push(format!("{:?}", (plain.shader.take().map(|it| it.source), plain, textures)));
    }
    for (id, light) in scene.lights() {
        let place = (light.position * 1e3).round().as_ivec3();
        all.push(format!(
            "{:?}",
            (place, &light.ies, light.range, light.mask, name(scene.light_parent(id)))
        ));
    }
    all.extend(scene.decals().map(|(id, it)| {
        format!("{:?}", (it.order, it.opacity, it.max_angle, name(scene.decal_parent(id))))
    }));
    all.extend(scene.volumes().map(|(_, it)| {
        format!("{:?}", (it.size, it.self_shadow, it.texture.as_ref().map(texels)))
    }));
    all.extend(scene.views().map(|(_, it)| format!("{it:?}")));
    all.extend(
        scene.scatters().map(|(_, it)| format!("{:?}", (&it.prototypes, &it.layers, it.scale))),
    );
    all.extend(
        scene
            .models()
            .filter_map(|id| Some(format!("{} dynamic", scene.mesh(id)?.triangles.len()))),
    );
    let terrain = scene.terrain().unwrap();
    all.push(format!("{:?}", (terrain, terrain.samples(), terrain.weight_at(0.0, 0.0, 4))));
    all.push(format!(
        "{:?}",
        (scene.sun(), scene.wind(), scene.height_fog(), scene.params(), scene.trails().to_bytes())
    ));
    let without_handles = |line: &String| {
        let mut parts = line.split("Id { index");
        String::from_iter(
            parts.next().into_iter().chain(parts.filter_map(|it| Some(it.split_once('}')?.1))),
        )
    };
    all.iter().map(without_handles).collect()
}

#[test]
fn a_scene_with_some_of_everything_loads_as_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, mut rig) = (folder.path(), crate::rig::Rig::new());
    car(folder);
    let mut built = Loader::new().scene_from_text(START, folder.join("start.toml")).unwrap();
    add_things(&mut built, folder).unwrap();
    let view = DMat4::from_quat(glam::DQuat::from_rotation_x(0.35))
        * DMat4::from_translation(dvec3(-1.0, -8.0, -16.0));
    let mut lens = Camera::default().clip_from_view([3, 2]);
    lens.z_axis.x = 0.1;
    built.scene.set_camera(Camera::from_matrices(view, lens).unwrap()).unwrap();
    built.settings = rig.settings.clone();
    *rig.engine.settings_mut() = rig.settings.clone();
    let mut options = FrameOptions::new([150, 100]);
    (options.read_linear, options.time) = (true, 2.0);
    let before = rig.engine.render_settled(&mut built.scene, &options).unwrap();
    assert!(!built.scene.trails().is_empty());

    let path = folder.join("level.toml");
    assert_eq!(built.save(&path).unwrap(), [""; 0]);
    let mut loaded = SceneFile::load(&path).unwrap();
    assert_eq!((&loaded.settings, &loaded.warnings), (&built.settings, &Vec::new()));
    let after = rig.engine.render_settled(&mut loaded.scene, &options).unwrap();
    let pixels = before.srgb().unwrap().iter().zip(after.srgb().unwrap());
    assert!(pixels.filter(|(a, b)| a != b).count() < 15);
    for time in [2.0, 0.5, 1.0, 9.0] {
        let [built, loaded] = [&mut built, &mut loaded]
            .map(|it| it.scene.animate(time).map(|()| describe(&it.scene)).unwrap());
        built.iter().zip(&loaded).for_each(|(built, loaded)| assert_eq!(built, loaded));
        assert_eq!(built.len(), loaded.len());
    }

    // Saving it again and again adds nothing.
    let save = |file: &SceneFile| {
        file.save(&path).unwrap();
        (
            std::fs::read_to_string(&path).unwrap().lines().count(),
            folder.join("level.assets").read_dir().unwrap().count(),
        )
    };
    assert_eq!(save(&loaded), save(&SceneFile::load(&path).unwrap()));
}

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sastrugi::glam::{DVec3, Vec3};
use sastrugi::*;

use crate::Folder;

/// Enough triangles to be cached.
fn hills(height: f32) -> String {
    const SIDE: usize = 73;
    let mut text = "mtllib square.mtl\nusemtl Cloth\n".to_owned();
    for at in 0..SIDE * SIDE {
        text += &format!("v {} {} {}\n", at % SIDE, height * (at as f32).sin(), at / SIDE);
    }
    for at in (1..SIDE * (SIDE - 1)).filter(|at| at % SIDE != 0) {
        text += &format!("f {at} {} {} {}\n", at + SIDE, at + SIDE + 1, at + 1);
    }
    text
}

#[test]
fn the_cache_follows_every_input_file_and_option_and_heals() {
    let folder = Folder::new();
    let path = folder.write("hills.obj", hills(0.1));
    let heard = Arc::new(AtomicUsize::new(0));
    let count = heard.clone();
    let loader = Loader::new()
        .with_cache_dir(Some(folder.path("cache")))
        .with_progress(move |_, _| _ = count.fetch_add(1, Ordering::Relaxed));
    let mut options = CookOptions::default();
    let cooks = |options: &CookOptions| {
        assert_eq!(loader.model(&path, options).unwrap().info().triangles, 2 * 72 * 72);
        heard.swap(0, Ordering::Relaxed) > 0
    };
    assert!(cooks(&options) && !cooks(&options));
    folder.write("hills.obj", hills(0.2));
    assert!(cooks(&options));
    folder.write("square.mtl", "newmtl Cloth\nKd 1 0 0\n");
    assert!(cooks(&options));
    options.preserve_area = true;
    assert!(cooks(&options) && !cooks(&options));

    let in_a_page: fn(&mut Vec<u8>) = |bytes| *bytes.last_mut().unwrap() ^= 1;
    for spoil in [in_a_page, |bytes| bytes.truncate(100)] {
        for entry in std::fs::read_dir(folder.path("cache/models")).unwrap() {
            let path = entry.unwrap().path();
            let mut bytes = std::fs::read(&path).unwrap();
            spoil(&mut bytes);
            std::fs::write(path, bytes).unwrap();
        }
        assert!(cooks(&options) && !cooks(&options));
    }
    // A cache that cannot be written only costs time.
    loader.with_cache_dir(Some(folder.path("square.obj"))).model(&path, &options).unwrap();
}

#[test]
fn a_cached_source_is_not_imported_again_until_something_that_it_reads_changes() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("own")).unwrap();
    let path = folder.write("own/a.obj", format!("{}# {}", crate::SQUARE, "-".repeat(1 << 16)));
    let save = |name, red: u8| {
        let texel = |x, y| [red, x as u8, y as u8, if x < 40 { red } else { 255 }].into();
        image::RgbaImage::from_fn(96, 96, texel).save(folder.path(name)).unwrap();
    };
    let link = || {
        let files = std::fs::read_dir(folder.path("cache/models")).into_iter().flatten().flatten();
        files.map(|it| it.path()).find(|it| it.extension().unwrap() == "link")
    };
    // An import replaces the record, and so leaves a second name for the old one behind.
    let imports = |loader: &Loader| {
        let _ = std::fs::remove_file(folder.path("old"));
        link().inspect(|link| std::fs::hard_link(link, folder.path("old")).unwrap());
        let [cached, fresh] = [Some(folder.path("cache")), None].map(|cache| {
            let model = loader.clone().with_cache_dir(cache).model(&path, &CookOptions::default());
            let model = model.unwrap();
            model.save(folder.path("out.sgeo")).unwrap();
            (model.info(), std::fs::read(folder.path("out.sgeo")).unwrap())
        });
        assert!(cached == fresh);
        let record = std::fs::read(link().unwrap()).unwrap();
        folder.write("old", "");
        let is_replaced = !std::fs::read(link().unwrap()).unwrap().is_empty();
        std::fs::write(link().unwrap(), record).unwrap();
        is_replaced
    };
    let loader = Loader::new();
    let changes: [&dyn Fn(); 6] =
        [
            &|| {},
            &|| drop(folder.write("own/square.mtl", "newmtl Cloth\nmap_Kd ../a.png\nillum 7\n")),
            &|| save("own/A.PNG", 0),
            &|| save("own/A.PNG", 255),
            &|| save("a.png", 9),
            &|| {
                drop(folder.write(
                    "own/a.obj",
                    std::fs::read_to_string(&path).unwrap().replace("v 1", "v 2"),
                ))
            },
        ];
    for (number, change) in changes.iter().enumerate() {
        change();
        // The fifth is outside the asset roots, and so changes nothing.
        assert_eq!([imports(&loader), imports(&loader)], [number != 4, false], "{number}");
    }
    let wider = Loader::new().with_asset_root(folder.path(""));
    assert!(imports(&wider) && !imports(&wider) && imports(&loader));
}

#[test]
fn a_cached_recipe_is_not_generated_again() {
    let folder = Folder::new();
    let loader = Loader::new().with_cache_dir(Some(folder.path("cache")));
    let generates = |strips: u32, materials: &[Material], options: &CookOptions| {
        let mut was_called = false;
        let generate = || {
            was_called = true;
            let points =
                (0..2 * strips + 2).map(|at| Vec3::new((at / 2) as f32, (at % 2) as f32, 0.0));
            let quad = |at| [[at, at + 2, at + 1], [at + 1, at + 2, at + 3]];
            Ok(Mesh::new(points.collect(), (0..2 * strips).step_by(2).flat_map(quad).collect()))
        };
        let model = loader.generated_mesh(&format!("band {strips}"), materials, options, generate);
        assert_eq!(model.unwrap().info().triangles, 2 * u64::from(strips));
        was_called
    };
    let (plain, mut upright) = (CookOptions::default(), CookOptions::default());
    upright.z_up = true;
    assert!(generates(5000, &[], &plain) && !generates(5000, &[], &plain));
    assert!(generates(5001, &[], &plain) && generates(5000, &[], &upright));
    assert!(generates(5000, &[Material::new("red")], &plain) && !generates(5000, &[], &plain));

    // A link starts with the build that wrote it.
    for extension in ["link", "sgeo"] {
        let files = std::fs::read_dir(folder.path("cache/models")).unwrap().flatten();
        for path in files.map(|it| it.path()).filter(|it| it.extension().unwrap() == extension) {
            let mut bytes = std::fs::read(&path).unwrap();
            bytes[0] ^= 1;
            std::fs::write(path, bytes).unwrap();
        }
        assert!(generates(5000, &[], &plain) && !generates(5000, &[], &plain));
    }
}

#[test]
fn a_mesh_in_memory_is_checked_and_survives_saving() {
    let folder = Folder::new();
    let triangle =
        || Mesh::new(vec![Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::splat(9.0)], vec![[0, 1, 2]]);
    let spoilers: [fn(&mut Mesh); 5] = [
        |mesh| mesh.triangles.clear(),
        |mesh| mesh.triangles[0][2] = 4,
        |mesh| mesh.positions[1].x = f32::NAN,
        |mesh| mesh.normals.push(Vec3::Z),
        |mesh| mesh.triangle_materials.push(1),
    ];
    for spoil in spoilers {
        let mut mesh = triangle();
        spoil(&mut mesh);
        assert_eq!(Model::from_mesh(mesh).unwrap_err().kind(), ErrorKind::InvalidInput);
    }

    let cook =
        |material| Loader::new().mesh(triangle(), &[material], &CookOptions::default()).unwrap();
    let model = cook(Material::new("paint"));
    assert_eq!(model.info().bounds, [DVec3::ZERO, DVec3::new(1.0, 1.0, 0.0)]);
    model.save(folder.path("t.sgeo")).unwrap();
    let loaded = Model::load(folder.path("t.sgeo")).unwrap();
    assert_eq!((loaded.info(), loaded.materials()), (model.info(), model.materials()));

    let hooked = cook(Material::default().with_shader(Shader::new("h", "")));
    assert!(hooked.save(folder.path("h.sgeo")).is_err() && !folder.path("h.sgeo").exists());
}

#[test]
fn a_bare_model_fills_the_picture_at_any_size_and_shape() {
    for (scale, size) in [(1.0, [1280, 720]), (1e-3, [300, 900]), (1e4, [900, 100])] {
        let corners = vec![Vec3::ZERO, Vec3::new(2.0, 1.0, 0.0) * scale, Vec3::Z * scale];
        let mut scene = Scene::new();
        let model =
            scene.add_model(&Model::from_mesh(Mesh::new(corners, vec![[0, 1, 2]])).unwrap());
        scene.add_instance(Instance::new(model.unwrap())).unwrap();
        scene.frame_all(size).unwrap();

        let (camera, bounds) = (scene.camera(), scene.bounds().unwrap());
        let Projection::Perspective { fov_y } = camera.projection else { panic!() };
        let reach = (0..8).map(|at| {
            let corner = DVec3::new(bounds[at & 1].x, bounds[at >> 1 & 1].y, bounds[at >> 2].z);
            let seen = camera.rotation.inverse() * (corner - camera.position).as_vec3();
            assert!(-seen.z > camera.near);
            let half_height = -seen.z * (fov_y / 2.0).to_radians().tan();
            seen.y.abs().max(seen.x.abs() * size[1] as f32 / size[0] as f32) / half_height
        });
        assert!((0.9..1.0).contains(&reach.fold(0.0, f32::max)));
    }
}

#[test]
fn a_gltf_files_lights_reach_the_scene_also_through_a_cooked_file() {
    let folder = Folder::new();
    folder.write("corners.bin", bytemuck::cast_slice(&[Vec3::ZERO, Vec3::X, Vec3::Y]));
    let lamp = |light| serde_json::json!({ "translation": [0, 2, 0], "extensions": { "KHR_lights_punctual": { "light": light } } });
    let lights = serde_json::json!([{ "type": "point", "intensity": 8 }, { "type": "directional", "intensity": 2 }]);
    let thin = serde_json::json!({ "KHR_materials_diffuse_transmission": { "diffuseTransmissionFactor": 0.5 } });
    let gltf = serde_json::json!({
        "asset": { "version": "2.0" },
        "extensions": { "KHR_lights_punctual": { "lights": lights } },
        "nodes": [{ "mesh": 0 }, lamp(0), lamp(1)],
        "materials": [{ "extensions": thin }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "buffers": [{ "byteLength": 36, "uri": "corners.bin" }],
    });
    let model = Model::load(folder.write("post.gltf", gltf.to_string())).unwrap();
    model.save(folder.path("post.sgeo")).unwrap();
    for name in ["post.gltf", "post.sgeo"] {
        let bare = SceneFile::load(folder.path(name)).unwrap().scene;
        assert_eq!((bare.sun().direction, bare.sun().intensity), (Vec3::NEG_Z, 2.0));
        assert_eq!(bare.materials().next().unwrap().1.translucency, 0.5);
        assert_eq!(bare.lights().count(), 1);

        let lamps = |scale: f32| {
            let text = format!(
                "models.post = {{ path = '{name}', light_scale = {scale} }}\n\
                instances = [{{ model = 'post', grid = {{ count = [2, 1, 1], spacing = 5 }} }}]"
            );
            let scene = SceneFile::load(folder.write("street.toml", text)).unwrap().scene;
            assert_eq!(scene.sun().intensity, if scale > 0.0 { 2.0 * scale } else { 3.0 });
            scene.lights().map(|(_, light)| light.clone()).collect::<Vec<_>>()
        };
        assert_eq!(lamps(0.5), [0.0, 5.0].map(|x| Light::point(DVec3::new(x, 2.0, 0.0), 4.0)));
        assert_eq!(lamps(0.0), []);
    }
}

//! What a shipped game needs: its own storage, loading beside frames, and shaders compiled before.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Mutex, mpsc};

use sastrugi::*;

use crate::{Folder, SQUARE, SQUARE_MTL};

const GLOW: &str = "void surface(Fragment f, inout Surface s) { s.emissive = vec3(0, 9, 0); }";

#[test]
fn a_mount_serves_a_scene_and_all_that_it_names() {
    let folder = Folder::new();
    Model::load(folder.path("square.obj")).unwrap().save(folder.path("square.sgeo")).unwrap();
    let scene = "models.a.path = '../models/square.obj'\nmodels.b.path = './square.sgeo'\n\
        materials.glow.shader = 'glow.glsl'";
    let archive = BTreeMap::from([
        ("levels/one.toml", scene.into()),
        ("levels/glow.glsl", GLOW.into()),
        ("levels/square.sgeo", std::fs::read(folder.path("square.sgeo")).unwrap()),
        ("models/square.obj", SQUARE.into()),
        ("models/square.mtl", SQUARE_MTL.into()),
    ]);
    let mount = Mount::new("archive:", move |name| {
        archive.get(name).cloned().ok_or(io::ErrorKind::NotFound.into())
    });
    let file = SceneFile::load("archive:/levels/one.toml").unwrap();
    assert_eq!(file.warnings, [""; 0]);
    for model in file.models.values() {
        let own = file.scene.model_materials(*model).unwrap()[0];
        assert_eq!(file.scene.material(own).unwrap().name, "Cloth");
    }
    let glow = file.scene.material(file.materials["glow"][0]).unwrap();
    assert_eq!(&*glow.shader.as_ref().unwrap().source, GLOW);

    let (path, options) = ("archive:/models/other.obj", CookOptions::default());
    let from_memory = Loader::new().model_from_bytes(SQUARE.as_bytes(), path, &options).unwrap();
    assert_eq!(from_memory.materials()[0].base_color.z, 0.75);
    for missing in [path, "archive:/none.sgeo", "archive:/../models/square.obj"] {
        assert_eq!(Model::load(missing).unwrap_err().kind(), ErrorKind::Io);
    }
    drop(mount);
    assert_eq!(SceneFile::load("archive:/levels/one.toml").unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn loading_in_the_background_does_not_wait_for_slow_storage() {
    let (release, gate) = mpsc::channel::<()>();
    let gate = Mutex::new(gate);
    let _mount = Mount::new("slow:", move |_| {
        gate.lock().unwrap().recv().ok();
        Ok(Vec::from("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"))
    });
    let loading =
        Loader::new().in_background(|loader| loader.model("slow:/a.obj", &CookOptions::default()));
    let at_first = (loading.is_done(), loading.progress());
    drop(release);
    assert_eq!(at_first, (false, 0.0));
    assert_eq!(loading.wait().unwrap().info().triangles, 1);
}

/// Rolling hills, which take several pages.
fn hills(side: u32) -> Mesh {
    let point = |at: u32| {
        let (x, z) = ((at % side) as f32, (at / side) as f32);
        glam::vec3(x, (x * 0.7).sin() * (z * 0.4).cos(), z) / side as f32
    };
    let cells = (0..side * (side - 1)).filter(|at| at % side != side - 1);
    let quad = |at: u32| [[at, at + side, at + 1], [at + 1, at + side, at + side + 1]];
    Mesh::new((0..side * side).map(point).collect(), cells.flat_map(quad).collect())
}

#[test]
fn dropping_a_loading_stops_its_cook_and_caches_nothing() {
    let folder = Folder::new();
    let ((begun, has_begun), (release, gate)) = (mpsc::channel(), mpsc::channel::<()>());
    let (gate, (ended, has_ended)) = (Mutex::new(gate), mpsc::channel());
    let loader = Loader::new().with_cache_dir(Some(folder.path("cache")));
    let loader = loader.with_progress(move |_, share| {
        begun.send(share).unwrap();
        gate.lock().unwrap().recv().ok();
    });
    let loading = loader.in_background(move |loader| {
        let cooked = loader.mesh(hills(200), &[], &CookOptions::default());
        ended.send(cooked.map(drop)).map_err(|_| unreachable!())
    });
    has_begun.recv().unwrap();
    drop((loading, release));
    assert!(has_ended.recv().unwrap().unwrap_err().to_string().contains("cancelled"));
    assert!(has_begun.try_iter().all(|share| share == 0.0), "it went on cooking");
    assert!(!folder.path("cache").exists());

    // A loader that outlives its loading goes on working.
    let kept = loader.in_background(|loader| Ok(loader.clone())).wait().unwrap();
    assert!(!kept.is_cancelled());
}

#[test]
fn with_a_shader_pack_no_edit_compiles_anything() {
    let folder = Folder::new();
    let SceneFile { mut scene, instances, .. } =
        SceneFile::load(folder.path("square.obj")).unwrap();
    let glow = Material::new("glow").with_shader(Shader::new("glow.glsl", GLOW));
    let glow = scene.add_material(glow).unwrap();
    let mut cloth = Material::new("cloth");
    cloth.two_sided = true;
    let hills = Loader::new().mesh(hills(60), &[cloth], &CookOptions::default()).unwrap();
    let hills = scene.add_model(&hills).unwrap();
    let smoke = "void medium(Froxel f, inout Medium m) { m.extinction *= 0.5; }";
    let smoke = Material::new("smoke").with_shader(Shader::new("smoke.glsl", smoke));
    let smoke = scene.add_material(smoke).unwrap();
    let mut frame = FrameOptions::new([33, 21]);
    let start = |pack: &ShaderPack| {
        let (mut settings, mut options) = (Settings::default(), EngineOptions::default());
        (settings.gpu.validation, settings.shadows.enabled) = (true, false);
        settings.auto_exposure = false;
        options.shader_pack = Some(pack.clone());
        Engine::with_options(&settings, &options).unwrap()
    };
    let made = ShaderPack::new();
    start(&made).compile_materials(&mut scene, &frame).unwrap();
    made.save(folder.path("game.shaders")).unwrap();
    assert!(made.misses() > 10);

    let shipped = ShaderPack::load(folder.path("game.shaders")).unwrap();
    let mut engine = start(&shipped);
    engine.render(&mut scene, &frame).unwrap();
    scene.edit_instance(instances[0][0], |instance| instance.material = Some(glow)).unwrap();
    let picture = engine.render_settled(&mut scene, &frame).unwrap();
    let [red, green, ..] = picture.srgb().unwrap()[10 * 33 + 16];
    assert!(green > 240 && red < green - 20, "{red} {green}");
    for copy in 0..1100 {
        let place = Transform::at(glam::dvec3(copy.into(), 0.0, -50.0));
        scene.add_instance(Instance::new(hills).with_transform(place)).unwrap();
    }
    scene.add_light(Light::point(glam::DVec3::Z, 10.0)).unwrap();
    let mut volume = Volume::new(glam::DVec3::ZERO, glam::Vec3::ONE);
    scene.add_volume(volume.clone()).unwrap();
    volume.material = Some(smoke);
    scene.add_volume(volume).unwrap();
    (frame.pick, engine.settings_mut().cull.max_clusters) = (Some([16, 10]), 1024);
    assert!(engine.render(&mut scene, &frame).unwrap().pick().is_some());
    assert_eq!(shipped.misses(), 0);
    assert_eq!(engine.validation_messages(), [""; 0]);

    let bytes = std::fs::read(folder.path("game.shaders")).unwrap();
    for length in [0, 18, bytes.len() - 1] {
        let error = ShaderPack::load(folder.write("cut.shaders", &bytes[..length])).unwrap_err();
        assert!(error.to_string().contains("cut.shaders: th"), "{error}");
    }
}

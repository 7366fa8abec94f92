use sastrugi::glam::{DVec3, Vec2, Vec3, Vec4, dvec3, vec4};
use sastrugi::*;

use crate::Folder;

const MODEL: &str = "[models.square]\npath = \"square.obj\"\n";

const EVERYTHING: &str = r#"version = 1
[settings]
lod.pixel_error = 2
"raster.path" = "compute"
cull = { occlusion = false }
[camera]
position = [0, 2, 6]
target = [0, 2, 0]
ortho_height = 10
[sun]
direction = [0, -2, 0]
[sky]
intensity = 0
[[lights]]
type = "spot"
cone = [10, 20]
[params]
gust = 2
[materials.flag]
roughness = 0.25
shader = "flag.glsl"
textures = { weave = "weave.png", noise = { path = "weave.png", slices = [2, 1], color_space = "linear" } }
[materials.flag.params]
speed = { value = 2, max = 5 }
wind = [1, 0.5]
tint = { color = [1, 0, 0] }
steps = { int = 3 }
ramp = { curve = [{ at = 0, color = [0, 0, 0] }, { at = 1, color = [1, 1, 1, 0.5] }] }
[models.square]
path = "square.obj"
materials = { Cloth = "flag" }
[[instances]]
model = "square"
material = "flag"
position = [100000.001, 0, 0]
rotation = [90, 90, 0]
scale = [1, 2, -1]
offset_distance = 30
visible = false
data = [1, 2, 3, 4]
grid = { count = [2, 1, 3], spacing = [2, 0, 5] }
"#;

fn load(folder: &Folder, text: &str) -> Result<SceneFile> {
    SceneFile::load(folder.write("scene.toml", text))
}

#[test]
fn a_scene_reads_the_same_however_it_was_saved() {
    let folder = Folder::new();
    folder.write("flag.glsl", "\u{feff}// hooks");
    image::RgbImage::new(4, 2).save(folder.path("weave.png")).unwrap();
    let windows = format!("\u{feff}{}", EVERYTHING.replace('\n', "\r\n"));
    for text in [EVERYTHING, &windows] {
        let SceneFile { scene, settings, materials, instances, lights, files, .. } =
            load(&folder, text).unwrap();
        assert_eq!(settings.lod.pixel_error, 2.0);
        assert_eq!((settings.raster.path, settings.cull.occlusion), (RasterPath::Compute, false));
        assert_eq!(scene.camera().projection, Projection::Orthographic { height: 10.0 });
        assert_eq!((scene.sun().direction, scene.sun().intensity), (Vec3::NEG_Y, 3.0));
        assert_eq!((scene.sky().intensity, &scene.params()["gust"]), (0.0, &Param::Float(2.0)));
        let spot = LightKind::Spot { direction: Vec3::NEG_Y, inner_cone: 10.0, outer_cone: 20.0 };
        assert_eq!(scene.light(lights[0]).unwrap().kind, spot);

        let [flag, cloth] = [0, 1].map(|at| scene.material(materials["flag"][at]).unwrap());
        assert_eq!(&*flag.shader.as_ref().unwrap().source, "// hooks");
        assert_eq!(
            (&flag.params["speed"], flag.param_ranges["speed"]),
            (&Param::Float(2.0), [0.0, 5.0])
        );
        assert_eq!(flag.params["wind"], Param::Vec2(Vec2::new(1.0, 0.5)));
        assert_eq!(
            (&flag.params["tint"], &flag.params["steps"]),
            (&Param::Color(Vec3::X), &Param::Int(3))
        );
        let ramp = [(0.0, Vec4::W), (1.0, vec4(1.0, 1.0, 1.0, 0.5))]
            .map(|(at, color)| CurveKey { at, color });
        assert_eq!(flag.params["ramp"], Param::Curve(ramp.into()));
        assert_eq!(
            [flag.textures["weave"].size(), flag.textures["noise"].size()],
            [[4, 2, 1], [2, 2, 2]]
        );
        // Only the stated keys are laid over the model's own material.
        assert_eq!(
            (&*cloth.name, cloth.base_color, cloth.roughness),
            ("Cloth", vec4(0.25, 0.5, 0.75, 1.0), 0.25)
        );
        assert_eq!((&cloth.shader, &cloth.textures), (&flag.shader, &flag.textures));

        assert_eq!(instances[0].len(), 6);
        let last = scene.instance(instances[0][5]).unwrap();
        assert_eq!(last.transform.position, dvec3(100_002.001, 0.0, 10.0));
        // About X, Y goes to Z; then about Y, Z goes to X.
        assert!((last.transform.rotation * Vec3::Y).abs_diff_eq(Vec3::X, 1e-6));
        assert_eq!((last.offset_distance, last.visible, last.data.w), (30.0, false, 4.0));
        let names = ["scene.toml", "flag.glsl", "weave.png", "square.obj", "square.mtl"];
        assert_eq!(files, names.map(|name| folder.path(name)));
    }
}

#[test]
fn a_path_may_have_backslashes() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("scenes")).unwrap();
    let text = "[models.square]\r\npath = '..\\square.obj'\r\n";
    let file = SceneFile::load(folder.write("scenes/scene.toml", text)).unwrap();
    assert_eq!(file.files[1], folder.path("scenes/../square.obj"));
}

#[test]
fn keys_are_linear_between_and_held_beyond() {
    let text = r#"
        [camera]
        keys = [{ time = 1, position = [0, 1, 4], fov_y = 20 }, { time = 3, position = [0, 1, 8], fov_y = 40 }]
        [[instances]]
        model = "square"
        scale = 3
        grid = { count = [1, 2, 1], spacing = [0, 7, 0] }
        keys = [
            { time = 1, position = [0, 0, 0], rotation = [0, 0, 0] },
            { time = 2, position = [4, 0, 0] },
            { time = 5, rotation = [0, 360, 0] },
        ]
    "#;
    let SceneFile { mut scene, instances, .. } =
        load(&Folder::new(), &format!("{MODEL}{text}")).unwrap();
    scene.remove_instance(instances[0][0]).unwrap();
    for (time, camera_z, x, turn) in [
        (-1.0, 4.0, 0.0, 0.0),
        (1.5, 5.0, 2.0, 45.0),
        (3.0, 8.0, 4.0, 180.0),
        (9.0, 8.0, 4.0, 0.0f32),
    ] {
        scene.animate(time).unwrap();
        assert_eq!(scene.camera().position.z, camera_z);
        assert_eq!(
            scene.camera().projection,
            Projection::Perspective { fov_y: 5.0 * camera_z as f32 }
        );
        let transform = scene.instance(instances[0][1]).unwrap().transform;
        assert_eq!((transform.position, transform.scale), (dvec3(x, 7.0, 0.0), Vec3::splat(3.0)));
        assert!(
            (transform.rotation * Vec3::X).abs_diff_eq(Vec3::X.rotate_y(turn.to_radians()), 1e-5)
        );
    }
    scene.look_at(DVec3::Z, DVec3::ZERO).unwrap();
    scene.animate(2.0).unwrap();
    assert_eq!(scene.camera().position, DVec3::Z);
}

#[test]
fn a_mistake_is_told_with_its_line_and_cause() {
    let folder = Folder::new();
    let instance = "[[instances]]\nmodel = \"square\"\n";
    folder.write("utf16.glsl", b"\xff\xfe/\0/\0");
    std::fs::File::create(folder.path("huge.png")).unwrap().set_len(3 << 30).unwrap();
    // The mistake is on the last line of each.
    for (text, cause) in [
        ("[camrea]", "unknown key `camrea`; the nearest is `camera`"),
        ("[sun]\nintensty = 3", "the nearest is `intensity`"),
        ("[sun]\nangle = 1\nintensity = -3", "`intensity` must be finite and at least 0"),
        ("[sun]\nintensity = \"3\"", "must be a finite number, not the text \"3\""),
        ("[sun]\nintensity = 3,5", "intensity = 3,5"),
        ("[settings]\nlod.pixel_eror = 1", "the nearest is `lod.pixel_error`"),
        ("[settings]\naa = \"msaa\"", "one of taa, off"),
        ("[settings]\nexposure = [1]", "not an array of 1"),
        ("[camera]\nposition = [0, 1]", "an array of 3 numbers, not an array of 2"),
        ("[camera]\nposition = [0, nan, 1]", "a finite number"),
        ("[camera]\northo_height = 2\nfov_y = 40", "not both"),
        ("[camera]\nnear = 1\nfov_y = 180", "`fov_y` must be"),
        ("[camera]\nkeys = [{ time = 2 }, { time = 1 }]", "the previous key's 2"),
        ("[[lights]]\ntype = \"point\"\ncone = 20", "is for spot lights"),
        ("[[lights]]\nrange = 1\ncone = 120", "`cone` must be"),
        ("[[lights]]\nies = \"a.ies\"", "a.ies"),
        ("[snow]\ndepth = -1", "`depth` must be 0 to 60, not -1"),
        ("[params]\n\"a b\" = 1", "cannot name a parameter"),
        ("[params]\na = { value = 1, int = 2 }", "exactly one of"),
        ("[materials.m]\ntwo_sided = true\nroughness = 3", "`roughness` must be 0 to 1"),
        ("[materials.m]\nshader = \"gone.glsl\"", "gone.glsl"),
        ("[materials.m]\ntextures = { t = \"square.obj\" }", "not a readable"),
        ("materials = { Clot = \"m\" }", "unknown material `m`"),
        (
            "[materials.m]\n[models.b]\npath = \"square.obj\"\nmaterials = { Clot = \"m\" }",
            "the nearest is `Cloth`",
        ),
        ("[models.b]", "needs the key `path`"),
        ("[models.b]\npath = \"gone.glb\"", "gone.glb"),
        ("[models.b]\npath = \"art\\tree.glb\"", "holds an escape; write a path with /"),
        ("[models.b]\npath = \"art\\cloth.glb\"", "write a path with / or in 'single quotes'"),
        ("[materials.m]\nshader = \"utf16.glsl\"", "a shader file must be saved as UTF-8"),
        ("[materials.m]\nnormal_texture = \"huge.png\"", "over the limit of 2 GiB"),
        ("[instances]", "written as [[instances]]"),
        ("[[instances]]\nmodel = \"sqare\"", "the nearest is `square`"),
        (&format!("{instance}rotation = [0, 0, 0, 0]"), "quaternion of zeros"),
        (&format!("{instance}position = [3e9, 0, 0]"), "within 2e9 m"),
        (&format!("{instance}cull_distance = -1"), "at least 0"),
        (
            &format!("{instance}grid = {{ count = [100000, 100000, 100000] }}"),
            "at most 16777216 instances",
        ),
    ] {
        let text = format!("{MODEL}{text}");
        let error = load(&folder, &text).unwrap_err().to_string();
        let place = format!("scene.toml:{}: ", text.lines().count());
        assert!(error.contains(&place) && error.contains(cause), "{text}\ngave: {error}");
    }
    assert!(load(&folder, "").unwrap_err().to_string().ends_with("scene.toml: the file is empty"));
    let newer = load(&folder, "portals = 1\nversion = 2").unwrap_err();
    assert!(newer.kind() == ErrorKind::Unavailable && newer.to_string().contains("version 2"));
}

#[test]
fn every_field_of_the_material_table_is_a_key_and_is_in_the_manual() {
    use sastrugi_geometry::{FACTORS, FactorKind, TEXTURE_SLOTS};
    let folder = Folder::new();
    image::RgbImage::new(1, 1).save(folder.path("a.png")).unwrap();
    let load = |key: &str, value: &str| {
        assert!(include_str!("../../../../docs/scenes.md").contains(&format!("`{key}`")), "{key}");
        let file = SceneFile::load(folder.write("a.toml", format!("materials.a.{key} = {value}")));
        file.unwrap().scene.materials().next().unwrap().1.clone()
    };
    for (at, factor) in FACTORS.iter().enumerate() {
        let number = 0.375_f32.clamp(factor.range()[0], factor.range()[1]);
        let (text, expected) = match factor.kind {
            FactorKind::Number(..) => (number.to_string(), number),
            FactorKind::Reflectance | FactorKind::Radiance => ("[0.375, 0, 0]".into(), 0.375),
            FactorKind::Flag => ("true".into(), 1.0),
            FactorKind::Choice(words) => (format!("'{}'", words[1]), 1.0),
        };
        assert_eq!(load(factor.key, &text).factors()[at].x, expected, "{}", factor.key);
    }
    for (at, slot) in TEXTURE_SLOTS.iter().enumerate() {
        let filled = load(slot.key, "'a.png'").standard_textures().map(|it| it.is_some());
        assert_eq!(filled, std::array::from_fn(|index| index == at), "{}", slot.key);
    }
}

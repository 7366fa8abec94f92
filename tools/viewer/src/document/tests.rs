//! Editing, saving and reloading, on files of the test's own.

use std::time::{Duration, Instant};

use sastrugi::glam::{Vec3, Vec4, dvec3, vec3};
use sastrugi::{CurveKey, Param, SceneFile};

use super::*;

const MODEL: &str = "mtllib tri.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl Bark\nf 1 2 3\n";
const SCENE: &str = r#"# A test.
version = 1

[settings]
"lod.pixel_error" = 2   # quoted
shadows = { cache = true }

[materials.paint]  # the table
base_color = [
    1,  # red
    0, 0, 0.5,
]
shader = "paint.glsl"
params.speed = { value = 2, max = 9 }  # with a range
params.ramp = { curve = [{ at = 0, color = [1, 1, 1] }, { at = 1, color = [0, 0, 0] }] }

[models.tri]
path = "tri.obj"

[[instances]]  # the only one
model = "tri"
"#;

struct Folder(tempfile::TempDir);

impl Folder {
    fn new(scene: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let files = [("tri.obj", MODEL), ("tri.mtl", "newmtl Bark\n"), ("paint.glsl", "// 1")];
        files
            .iter()
            .chain(&[("scene.toml", scene)])
            .for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn open(&self, name: &str) -> Document {
        let mut document =
            Document::new(Source::File(self.path(name)), Vec::new(), Opener::default());
        assert!(matches!(news(&mut document), News::Opened), "{:?}", document.error);
        document
    }
}

fn news(document: &mut Document) -> News {
    let began = Instant::now();
    loop {
        if let Some(news) = document.poll(&|_| true) {
            return news;
        }
        assert!(began.elapsed() < Duration::from_secs(120));
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn paint() -> MaterialName {
    MaterialName::Table("paint".into())
}

fn float(value: f32) -> Value {
    Value::Param(Param::Float(value))
}

fn value(document: &Document, place: &Place) -> Value {
    place.get(&document.content.as_ref().unwrap().file).unwrap()
}

fn edits() -> Vec<(Place, Value)> {
    let bark = MaterialName::OfModel { model: "tri".into(), own: "Bark".into() };
    let ramp = vec![CurveKey { at: 0.25, color: Vec4::ONE }];
    vec![
        (Place::Setting("lod.pixel_error"), Value::Text("0.5".into())),
        (Place::Setting("shadows.cache"), Value::Text("false".into())),
        (Place::Setting("raster.path"), Value::Text("compute".into())),
        (Place::Sun("color"), Value::Param(Param::Color(vec3(1.0, 0.9, 0.8)))),
        (Place::Factor(paint(), "base_color"), Value::Param(Param::Color(vec3(1.0, 0.1, 0.0)))),
        (Place::Factor(bark.clone(), "roughness"), float(0.3)),
        (Place::Factor(bark, "metallic"), float(0.7)),
        (Place::Param(paint(), "speed".into()), float(3.5)),
        (Place::Param(paint(), "ramp".into()), Value::Param(Param::Curve(ramp))),
    ]
}

#[test]
fn saving_changes_the_values_and_nothing_else() {
    let expected = r#"# A test.
version = 1

[settings]
"lod.pixel_error" = 0.5   # quoted
shadows = { cache = false }
raster.path = "compute"

[materials.paint]  # the table
base_color = [
    1,  # red
    0.1, 0, 0.5,
]
shader = "paint.glsl"
params.speed = { value = 3.5, max = 9 }  # with a range
params.ramp = { curve = [{ at = 0.25, color = [1, 1, 1] }] }

[materials.Bark]
metallic = 0.7
roughness = 0.3

[models.tri]
path = "tri.obj"
materials.Bark = "Bark"

[[instances]]  # the only one
model = "tri"

[sun]
color = [1.0, 0.9, 0.8]
"#;
    let as_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for (before, after) in
        [(SCENE.into(), expected.into()), (as_on_windows(SCENE), as_on_windows(expected))]
    {
        let folder = Folder::new(&before);
        let mut document = folder.open("scene.toml");
        edits().into_iter().for_each(|(place, value)| document.edit(place, value).unwrap());
        assert!(document.has_unsaved_edits());
        document.save(None).unwrap();
        assert!(!document.has_unsaved_edits());
        assert_eq!(folder.read("scene.toml"), after);
        SceneFile::load(folder.path("scene.toml")).unwrap();
    }
}

#[test]
fn an_edit_changes_one_of_the_materials_that_share_a_table_also_once_saved() {
    let scene = "[materials.matte]\nroughness = 0.9\n\
        [models.a]\npath = 'tri.obj'\nmaterials = { Bark = 'matte' }\n\
        [models.b]\npath = 'tri.obj'\nmaterials.Bark = 'matte'\n\
        [[instances]]\nmodel = 'a'\nmaterial = 'matte'\n";
    let ids = |file: &SceneFile| {
        let own = |model: &str| file.scene.model_materials(file.models[model]).unwrap()[0];
        [own("a"), own("b"), file.scene.instance(file.instances[0][0]).unwrap().material.unwrap()]
    };
    let factors = |file: &SceneFile| {
        ids(file).map(|id| file.scene.material(id).map(|it| (it.metallic, it.roughness)).unwrap())
    };
    for clicked in 0..3 {
        let folder = Folder::new(scene);
        let mut document = folder.open("scene.toml");
        let file = &document.content.as_ref().unwrap().file;
        let (id, mut expected) = (ids(file)[clicked], factors(file));
        let (name, _) = materials(file).into_iter().find(|(_, ids)| ids.contains(&id)).unwrap();
        for (key, value) in [("metallic", 0.5), ("roughness", 0.25)] {
            document.edit(Place::Factor(name.clone(), key), float(value)).unwrap();
        }
        expected[clicked] = (0.5, 0.25);
        assert_eq!(factors(&document.content.as_ref().unwrap().file), expected);
        document.save(None).unwrap();
        let (saved, text) = (SceneFile::load(folder.path("scene.toml")), folder.read("scene.toml"));
        assert_eq!(factors(&saved.unwrap()), expected, "{text}");
        assert_eq!(text.matches("[materials.").count(), 2, "{text}");
    }
}

#[test]
fn a_choice_an_alpha_and_a_variant_are_saved() {
    let folder = Folder::new(SCENE);
    let mut document = folder.open("scene.toml");
    let bark = MaterialName::OfModel { model: "tri".into(), own: "Bark".into() };
    let color = Value::Param(Param::Vec4(Vec4::splat(0.25)));
    let edits = [("alpha_mode", Value::Text("add".into())), ("base_color", color)];
    let edits = edits.map(|(key, value)| (Place::Factor(bark.clone(), key), value));
    edits.iter().for_each(|(place, value)| document.edit(place.clone(), value.clone()).unwrap());
    document.save(None).unwrap();
    let saved = SceneFile::load(folder.path("scene.toml")).unwrap();
    assert!(edits.into_iter().all(|(place, value)| place.get(&saved) == Some(value)));

    let mut text = SceneText::parse(SCENE).unwrap();
    text.set(&Place::Variant("tri".into()), &Value::Text("7".into())).unwrap();
    assert!(text.text().contains("path = \"tri.obj\"\nvariant = \"7\"\n"));
}

#[test]
fn a_material_of_a_zone_is_saved_apart_from_the_others() {
    let scene = "[materials.snowy]\nroughness = 0.9\n[[zones]]\nmaterials = { '*' = 'snowy' }\n";
    let mut text = SceneText::parse(scene).unwrap();
    let stone = MaterialName::OfZone { zone: 0, own: "stone".into() };
    text.set(&Place::Factor(stone, "metallic"), &float(0.5)).unwrap();
    let saved: toml_edit::DocumentMut = text.text().parse().unwrap();
    assert_eq!(saved["zones"][0]["materials"]["stone"].as_str(), Some("stone"));
    assert_eq!(saved["materials"]["stone"].to_string(), "roughness = 0.9\nmetallic = 0.5\n");
    assert_eq!(saved["materials"]["snowy"].to_string(), "roughness = 0.9\n");
}

#[test]
fn a_model_is_saved_as_a_new_scene_and_never_over_another() {
    let folder = Folder::new(SCENE);
    let (mut document, mut second) = (folder.open("tri.obj"), folder.open("tri.obj"));
    let camera = Camera::look_at(dvec3(1.0, 2.0, 3.0), DVec3::Y, Vec3::Y);
    document.edit(Place::Sky("intensity"), float(0.25)).unwrap();
    document.save(Some((camera, DVec3::Y))).unwrap();
    let saved = SceneFile::load(folder.path("tri.toml")).unwrap();
    assert_eq!((saved.scene.camera(), saved.scene.sky().intensity), (camera, 0.25));
    assert_eq!(saved.scene.instances().count(), 1);

    let text = folder.read("tri.toml");
    assert!(second.save(None).unwrap_err().to_string().contains("exists already"));
    assert_eq!(folder.read("tri.toml"), text);
}

#[test]
fn an_edited_sun_is_saved_with_the_light_that_it_would_replace() {
    let mut file = SceneFile::default();
    let (mut sun, mut sky) = (file.scene.sun(), file.scene.sky());
    (sun.direction, sun.intensity, sky.lowest_sun) = (Vec3::X, 700.0, 45.0);
    file.scene.set_sun(sun).unwrap();
    file.scene.set_sky(sky.clone()).unwrap();
    let fill = sastrugi::Light::directional(Vec3::Z, 20.0);
    file.scene.add_light(fill.clone()).unwrap();
    let mut text = SceneText::parse("").unwrap();
    text.state_daylight(&file).unwrap();
    let saved = sastrugi::Loader::new().scene_from_text(&text.text(), "a.toml").unwrap().scene;
    assert_eq!((saved.sun(), saved.sky()), (sun, sky));
    assert_eq!(Vec::from_iter(saved.lights().map(|(_, light)| light)), [&fill]);
}

#[test]
fn a_reload_keeps_edits_unless_the_file_changed_them_and_a_broken_file_keeps_all() {
    let folder = Folder::new(SCENE);
    let mut document = folder.open("scene.toml");
    let (speed, metallic) =
        (Place::Param(paint(), "speed".into()), Place::Factor(paint(), "metallic"));
    document.edit(speed.clone(), float(7.0)).unwrap();
    document.edit(metallic.clone(), float(0.5)).unwrap();

    document.open(folder.path("paint.glsl"));
    assert!(matches!(news(&mut document), News::Refused(_)));
    folder.write("scene.toml", "version = [");
    assert!(matches!(news(&mut document), News::Failed));
    assert_eq!(value(&document, &speed), float(7.0));
    assert!(document.save(None).is_err() && document.has_unsaved_edits());
    assert_eq!(folder.read("scene.toml"), "version = [");

    // The file that puts it right is one that no good load has read.
    folder.write(
        "scene.toml",
        &SCENE.replace("value = 2", "value = 4").replace("paint.glsl", "new.glsl"),
    );
    while !matches!(news(&mut document), News::Failed if document.error.as_ref().unwrap().to_string().contains("new.glsl"))
    {
    }
    folder.write("new.glsl", "// 2");
    while !matches!(news(&mut document), News::Reloaded) {}
    assert_eq!([value(&document, &speed), value(&document, &metallic)], [float(4.0), float(0.5)]);
    assert!(
        document.error.is_none() && document.is_edited(&metallic) && !document.is_edited(&speed)
    );
}

#[test]
fn hooks_reload_in_place_and_a_reloaded_scene_starts_from_those_that_compiled() {
    let folder = Folder::new(SCENE);
    let mut document = folder.open("scene.toml");
    let source = |scene: &mut sastrugi::Scene, wait| {
        let shader = scene.materials().find_map(|(_, material)| material.shader.clone());
        (shader.unwrap().source.to_string(), wait)
    };
    let id = document.content.as_ref().unwrap().file.materials["paint"][0];
    folder.write("paint.glsl", "broken");
    while !matches!(news(&mut document), News::Hooks(_)) {}
    assert_eq!(document.draw(source), Some(("broken".into(), false)));

    document.reload();
    while document.poll(&|other| other != id).is_none() {
        std::thread::yield_now();
    }
    assert_eq!(document.draw(source), Some(("// 1".into(), true)));
    assert_eq!(document.draw(source), Some(("broken".into(), false)));
}

#[test]
fn a_dragged_instance_is_saved_in_place_and_one_of_a_grid_in_a_copy() {
    use crate::moving::Grab;
    let more = "name = 'tri'\nrotation = [0, 0, 0, 1]  # none\n\n\
        [[instances]]\nmodel = 'tri'\nposition = [9, 0, 0]\ngrid.count = [2, 1, 1]\n";
    let folder = Folder::new(&format!("{SCENE}{more}"));
    let mut document = folder.open("scene.toml");
    let drag = |document: &mut Document, x: f64| {
        let direction = dvec3(0.0, -0.6, -0.8);
        let from = crate::Pointer { origin: dvec3(x, 3.2, 4.0), direction, ..Default::default() };
        let (grab, _) = Grab::start(document, &from).unwrap().unwrap();
        let origin = from.origin + dvec3(2.0, 0.0, 0.1);
        grab.follow(document, &crate::Pointer { origin, ..from }).unwrap();
    };
    drag(&mut document, 0.2);
    let turn = Place::Pose(InstanceName::Entry(0), Part::Rotation);
    document.edit(turn, Value::Vector(dvec3(10.0, 120.0, 30.0))).unwrap();
    document.save(None).unwrap();
    let saved = "rotation = [10.0, 120.0, 30.0]  # none\nposition = [2.0, 0.0, 0.1]\n";
    assert_eq!(
        folder.read("scene.toml"),
        format!("{SCENE}{more}").replace("rotation = [0, 0, 0, 1]  # none\n", saved)
    );

    drag(&mut document, 10.2);
    assert!(document.save(None).unwrap_err().to_string().contains("saves a copy"));
    let file = &document.content.as_ref().unwrap().file;
    file.save(folder.path("copy.toml")).unwrap();
    let poses = |file: &SceneFile| Vec::from_iter(file.scene.instances().map(|it| it.1.transform));
    let [own, copy] =
        ["scene.toml", "copy.toml"].map(|it| SceneFile::load(folder.path(it)).unwrap());
    assert!(poses(&own)[0].rotation.abs_diff_eq(poses(file)[0].rotation, 1e-6));
    assert_eq!((poses(&copy), poses(file)[2].position), (poses(file), dvec3(12.0, 0.0, 0.1)));
}

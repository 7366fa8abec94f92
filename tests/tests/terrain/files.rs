//! Heightmap files, and terrain and scatter in scene files.

use std::path::Path;

use image::{GrayImage, ImageBuffer, Luma, Rgb, Rgb32FImage, RgbImage};
use sastrugi::{ErrorKind, Heightmap, Loader, Terrain};
use sastrugi_tests::corpus;

use crate::options;

fn heights(path: &Path, places: [(f64, f64); 2]) -> [f64; 2] {
    let terrain = Terrain::new(&Heightmap::load(path).unwrap(), &options(1e5, None)).unwrap();
    places.map(|(x, z)| terrain.height(x, z).unwrap())
}

#[test]
fn each_format_gives_its_values() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let value = |x: u32, y: u32| (x + 10 * y) as u8;
    GrayImage::from_fn(3, 2, |x, y| Luma([value(x, y)])).save(path("8.png")).unwrap();
    RgbImage::from_fn(3, 2, |x, y| Rgb([value(x, y); 3])).save(path("grey.PNG")).unwrap();
    let wide = |x, y| Luma([5000 * u16::from(value(x, y))]);
    ImageBuffer::from_fn(3, 2, wide).save(path("16.png")).unwrap();
    let metres = |x, y| Rgb([1, 134, 160 + value(x, y)]);
    RgbImage::from_fn(3, 2, metres).save(path("rgb.png")).unwrap();
    let floats = |x, y| Rgb([-0.25 * f32::from(value(x, y)); 3]);
    Rgb32FImage::from_fn(3, 2, floats).save(path("float.exr")).unwrap();
    let raw = (0..9).flat_map(|i| (300 * u16::from(value(i % 3, i / 3))).to_le_bytes());
    std::fs::write(path("raw.r16"), raw.collect::<Vec<_>>()).unwrap();
    let units = [
        ("8.png", 1.0),
        ("grey.PNG", 1.0),
        ("16.png", 5000.0),
        ("rgb.png", 0.1),
        ("float.exr", -0.25),
        ("raw.r16", 300.0),
    ];
    for (name, unit) in units {
        let [a, b] = heights(&path(name), [(2.0, 0.0), (1.0, 1.0)]);
        assert!((a - 2.0 * unit).abs() < 1e-6 && (b - 11.0 * unit).abs() < 1e-6, "{name}: {a} {b}");

        let bytes = std::fs::read(path(name)).unwrap();
        for length in [0, 5, bytes.len() / 2] {
            std::fs::write(path(name), &bytes[..length]).unwrap();
            assert!(Heightmap::load(path(name)).unwrap_err().to_string().contains(name));
        }
    }
    Rgb32FImage::from_pixel(2, 2, Rgb([f32::NAN; 3])).save(path("void.exr")).unwrap();
    assert!(Heightmap::load(path("void.exr")).unwrap_err().to_string().contains("no height"));
    assert_eq!(Heightmap::load(path("none.png")).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn the_corpus_has_the_heights_that_its_notes_give() {
    let Some(folder) = corpus::path("terrain") else { return };
    let read =
        |name| sastrugi_import::import_heightmap(folder.join(name), &Default::default()).unwrap();
    for (name, size, range) in [
        ("st_helens.png", [315, 458], [695.0, 2543.0]),
        ("st_helens_257.r16", [257, 257], [906.0, 2543.0]),
        ("fuji.png", [512, 512], [13.7, 3751.0]),
        ("14-2625-6369.png", [512, 512], [19.0, 251.8]),
    ] {
        let map = read(name);
        let found =
            [f32::min, f32::max].map(|pick| map.values.iter().copied().reduce(pick).unwrap());
        assert_eq!((map.size, found), (size, range), "{name}");
    }
    let (whole, part) = (read("st_helens.png").values, read("st_helens_257.r16").values);
    assert!((0..257).all(|row| whole[(55 + row) * 315 + 29..][..257] == part[row * 257..][..257]));
}

const SCENE: &str = r#"
[materials.soil]
[models.post]
path = "post.obj"

[terrain]
heightmap = "ramp.png"
spacing = 2
height_scale = 0.5
position = [-10, 1, 0]
material = "soil"
types = "types.png"

[[grass]]
layers = 0
cull_distance = 500

[[scatter]]
model = ["post"]
density = 0.25
layers = [7]
height = [-inf, 12]
scale = 2
offset = [0, -0.5, 0]
casts_shadow = false
"#;

#[test]
fn a_scene_file_has_terrain_scatter_and_grass() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    GrayImage::from_fn(33, 33, |x, _| Luma([x as u8])).save(path("ramp.png")).unwrap();
    GrayImage::from_fn(1, 2, |_, y| Luma([7 * y as u8])).save(path("types.png")).unwrap();
    RgbImage::from_pixel(2, 2, Rgb([1, 2, 3])).save(path("colours.png")).unwrap();
    std::fs::write(path("post.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    let load =
        |text: &str| Loader::new().with_cache_dir(None).scene_from_text(text, path("a.toml"));

    let file = load(SCENE).unwrap();
    let (scene, terrain) = (&file.scene, file.scene.terrain().unwrap());
    assert_eq!(terrain.height(30.0, 5.0), Some(11.0));
    assert_eq!(terrain.material, Some(file.materials["soil"][0]));
    assert!(["ramp.png", "types.png"].iter().all(|name| file.files.contains(&path(name))));
    let copies = |index: usize| {
        scene.scatter_instances(file.scatters[index]).flat_map(|id| scene.instance(id))
    };
    assert_eq!(copies(0).filter(|patch| patch.transform.position.z < 32.0).count(), 64 * 32);
    assert_eq!(copies(0).count(), 64 * 32);
    assert_eq!(copies(1).count(), 22 * 16);
    for post in copies(1) {
        let at = post.transform.position;
        assert!(at.z > 32.0 && (at.y + 1.0 - terrain.height(at.x, at.z).unwrap()).abs() < 1e-5);
        assert!(!post.casts_shadow && post.transform.scale.x == 2.0);
    }

    for (old, new, cause) in [
        ("spacing = 2", "spacing = 0", "a.toml:8: "),
        ("spacing = 2", "spacng = 2", "`spacing`"),
        ("ramp.png", "none.png", "a.toml:7: "),
        ("types.png", "colours.png", "8-bit grey"),
        ("types = \"types.png\"", "", "`layers` needs"),
        ("[\"post\"]", "\"pots\"", "`post`"),
        ("density = 0.25", "density = -1", "a.toml:20: `density`"),
        ("cull_distance = 500", "cull_distance = inf", "a.toml:16: `cull_distance`"),
    ] {
        let error = load(&SCENE.replace(old, new)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(load("[[grass]]").unwrap_err().to_string().contains("needs an `area`"));
}

#[test]
fn a_scene_takes_a_surveys_spacing_and_its_own_encoding() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::write(path("a.asc"), "ncols 2\nnrows 2\ncellsize 30\n1 2\n3 4\n").unwrap();
    std::fs::write(path("a.raw"), [0xff, 0xfe, 0xff, 0xfe, 0xff, 0xfe, 0, 77]).unwrap();
    let load = |keys: &str| {
        let text = format!("[terrain]\n{keys}");
        Loader::new().with_cache_dir(None).scene_from_text(&text, path("a.toml")).unwrap()
    };
    let height = |keys, at| load(keys).scene.terrain().unwrap().height(at, at);
    assert_eq!(height("heightmap = 'a.asc'", 30.0), Some(4.0));
    assert_eq!(height("heightmap = 'a.asc'\nspacing = 1", 1.0), Some(4.0));
    let raw = "heightmap = 'a.raw'\nencoding = 'i16be'\nno_data = 77";
    assert_eq!((height(raw, 1.0), load(raw).warnings.len()), (Some(-2.0), 1));
}

#[test]
fn channels_that_a_paint_program_added_are_no_layers() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("weights.tga");
    let red = [200, 0, 0, 255];
    for (texels, layers) in [([red; 2], 3), ([red, [0; 4]], 4), ([[9, 9, 9, 255], [255; 4]], 1)] {
        image::RgbaImage::from_fn(2, 1, |x, _| texels[x as usize].into()).save(&path).unwrap();
        assert_eq!(sastrugi::LayerMap::load_weights(&path).unwrap().weight_count(), layers);
    }
}

#[test]
fn a_virtual_texture_is_read_from_a_scene_file_and_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    GrayImage::new(3, 3).save(path("flat.png")).unwrap();
    std::fs::write(path("a.toml"), "[terrain]\nheightmap = 'flat.png'\nvirtual_texture = true")
        .unwrap();
    let load = |name| Loader::new().with_cache_dir(None).scene(path(name)).unwrap();
    let first = load("a.toml");
    first.scene.save(path("b.toml"), &first.settings).unwrap();
    assert!([first, load("b.toml")].iter().all(|it| it.scene.terrain().unwrap().virtual_texture));
}

//! Scene files mean what their writer meant.

use glam::{DVec3, Vec3, Vec4};
use sastrugi::*;

use crate::Folder;

const SQUARE: &str = "[models.a]\npath = 'square.obj'\n[[instances]]\nmodel = 'a'\n";

fn load(folder: &Folder, text: &str) -> Result<SceneFile> {
    Loader::new().with_cache_dir(None).scene_from_text(text, folder.path("a.toml"))
}

fn material(folder: &Folder, keys: &str) -> (Material, Vec<String>) {
    let file = load(folder, &format!("[materials.m]\n{keys}")).unwrap();
    (file.scene.material(file.materials["m"][0]).unwrap().clone(), file.warnings)
}

#[test]
fn a_texture_alone_is_not_darkened() {
    let folder = Folder::new();
    image::RgbImage::new(1, 1).save(folder.path("a.tga")).unwrap();
    let slots = ["base_color", "emissive", "metallic_roughness"];
    let keys = slots.map(|slot| format!("{slot}_texture = 'a.tga'\n")).concat();
    let (alone, _) = material(&folder, &keys);
    assert_eq!((alone.base_color, alone.emissive), (Vec4::ONE, Vec3::ONE));
    assert_eq!((alone.metallic, alone.roughness), (1.0, 1.0));
    let (stated, _) = material(&folder, &(keys + "base_color = [0.6, 0.6, 0.6]\nmetallic = 0"));
    assert_eq!((stated.base_color.x, stated.metallic), (0.6, 0.0));
}

#[test]
fn colours_from_a_picker_are_converted_and_explained() {
    let folder = Folder::new();
    let (picked, warnings) = material(&folder, "base_color = [255, 188, 0, 51]");
    assert!(picked.base_color.abs_diff_eq(Vec4::new(1.0, 0.503, 0.0, 0.2), 1e-3));
    assert!(
        warnings[0].contains("a.toml:2") && warnings[0].contains("from 0 to 1"),
        "{warnings:?}"
    );
    assert_eq!(material(&folder, "base_color = [1, 1, 0]\nemissive = [200, 30, 30]").1.len(), 0);
    let sun =
        |color| load(&folder, &format!("[sun]\ncolor = {color}")).map(|it| it.scene.sun().color);
    assert_eq!(sun("[255, 0, 0]").unwrap(), Vec3::X);
    assert_eq!(sun("[4, 0, 0]").unwrap(), 4.0 * Vec3::X);
    assert!(sun("'#ff0000'").unwrap_err().to_string().contains("[1.000, 0.000, 0.000]"));
}

#[test]
fn a_camera_with_only_a_lens_is_aimed_at_the_scene() {
    let folder = Folder::new();
    let far = format!("{SQUARE}position = [500, 0, 0]\n[camera]\n");
    for lens in ["fov_y = 10", "keys = [{ time = 0, fov_y = 10 }, { time = 1, fov_y = 20 }]"] {
        let mut file = load(&folder, &format!("{far}{lens}")).unwrap();
        if file.camera_target.is_none() {
            file.scene.frame_all([100, 100]).unwrap();
        }
        let camera = file.scene.camera();
        let to_square = (DVec3::X * 500.0 - camera.position).as_vec3();
        assert!(to_square.normalize().abs_diff_eq(camera.rotation * Vec3::NEG_Z, 1e-4));
        assert!((12.0..20.0).contains(&to_square.length()), "{to_square}");
        assert_eq!(camera.projection, Projection::Perspective { fov_y: 10.0 });
    }
}

#[test]
fn a_direction_aims_a_profile_without_a_cone() {
    let folder = Folder::new();
    folder.write("a.ies", "TILT=NONE\n1 -1 1 2 1 1 2 0 0 0\n1 1 9\n0 180\n0\n5 5\n");
    let file = load(&folder, "[[lights]]\nies = 'a.ies'\ndirection = [2, 0, 0]").unwrap();
    let light = file.scene.light(file.lights[0]).unwrap();
    assert_eq!(light.kind, LightKind::Point);
    assert!((light.ies_rotation * Vec3::NEG_Y).abs_diff_eq(Vec3::X, 1e-6));
}

#[test]
fn characters_that_were_pasted_in_are_named() {
    for (text, name) in [
        ("version =\u{a0}1", "a no-break space (U+00A0)"),
        ("[models.a]\npath = \u{201c}a.obj\u{201d}", "a curly quote"),
        ("[sun]\nangle = \u{2212}1", "a dash"),
    ] {
        let message = load(&Folder::new(), text).unwrap_err().to_string();
        assert!(message.contains(name), "{message}");
    }
}

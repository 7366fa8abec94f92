use sastrugi::glam::{DVec3, Quat, Vec3, dvec3, vec3};
use sastrugi::*;

use crate::Folder;

const FOG: &str = r#"
[height_fog]
height = 2
falloff = 0.5
[materials.mist]
[[volumes]]
position = [0, 1, 0]
rotation = [0, 90, 0]
size = [4, 2, 4]
texture = "noise.ktx2"
material = "mist"
self_shadow = false
[[lights]]
ies = "lamp.ies"
fog_self_shadow = true
[[lights]]
ies = "lamp.ies"
intensity = 5
ies_rotation = [0, 90, 0]
"#;

fn load(folder: &Folder, text: &str) -> Result<SceneFile> {
    SceneFile::load(folder.write("scene.toml", text))
}

#[test]
fn a_scene_file_holds_fog_and_profiles() {
    let folder = Folder::new();
    let noise = Texture::from_rgba8("noise", [2; 3], vec![7; 32], ColorSpace::Linear).unwrap();
    folder.write("noise.ktx2", noise.to_ktx2());
    folder.write("lamp.ies", "TILT=NONE\n1 -1 1 2 1 1 2 0 0 0 1 1 0\n0 180\n0\n300 0");
    let SceneFile { mut scene, volumes, materials, lights, files, .. } =
        load(&folder, FOG).unwrap();
    assert!(files.contains(&folder.path("noise.ktx2")) && files.contains(&folder.path("lamp.ies")));
    let air = scene.height_fog().unwrap();
    assert_eq!((air.extinction, air.height, air.falloff), (0.02, 2.0, 0.5));

    let (volume, turn) =
        (scene.volume(volumes[0]).unwrap(), Quat::from_rotation_y(90f32.to_radians()));
    assert_eq!(
        (volume.position, volume.size, volume.extinction),
        (DVec3::Y, vec3(4.0, 2.0, 4.0), 0.5)
    );
    assert!(volume.rotation.abs_diff_eq(turn, 1e-6) && !volume.self_shadow);
    assert_eq!(volume.texture.as_ref().unwrap().size(), [2; 3]);
    assert!(scene.camera().position.distance(DVec3::Y) > 4.0, "the volume is framed");

    let [first, second] = [0, 1].map(|index| scene.light(lights[index]).unwrap());
    assert_eq!((first.intensity, second.intensity, &first.ies), (300.0, 5.0, &second.ies));
    assert!(first.fog_self_shadow && second.ies_rotation.abs_diff_eq(turn, 1e-6));

    let mist = materials["mist"][0];
    assert_eq!(scene.remove_material(mist).unwrap_err().kind(), ErrorKind::InUse);
    assert!(scene.edit_volume(volumes[0], |volume| volume.size.x = 0.0).is_err());
    scene.remove_volume(volumes[0]).unwrap();
    scene.remove_material(mist).unwrap();
    let mut stale = Volume::new(DVec3::ZERO, Vec3::ONE);
    stale.material = Some(mist);
    assert_eq!(scene.add_volume(stale).unwrap_err().kind(), ErrorKind::StaleHandle);
}

#[test]
fn a_voxel_grid_places_its_volume() {
    let Some(path) = sastrugi_tests::corpus::path("vdb/fog_sphere_blosc.vdb") else { return };
    let file =
        load(&Folder::new(), &format!("[[volumes]]\ntexture = '{}'", path.display())).unwrap();
    let volume = file.scene.volume(file.volumes[0]).unwrap();
    assert!(volume.position.abs_diff_eq(dvec3(0.0, 2.0, 0.0), 1e-5), "{}", volume.position);
    assert!(volume.size.abs_diff_eq(vec3(2.2, 1.8, 2.2), 1e-5), "{}", volume.size);
    assert_eq!(volume.texture.as_ref().unwrap().data().levels.len(), 4);
}

#[test]
fn mistakes_in_fog_name_their_line() {
    let folder = Folder::new();
    let flat = Texture::from_rgba8("flat", [1; 3], vec![7; 4], ColorSpace::Linear).unwrap();
    folder.write("flat.ktx2", flat.to_ktx2());
    for (text, cause) in [
        ("[[volumes]]\nextinction = -1", ":2: `extinction` must be finite and at least 0"),
        ("[[volumes]]\nalbedo = [1.5, 1, 1]", ":2: `albedo` must be 0 to 1"),
        ("[[volumes]]\nsise = 2", ":2: unknown key `sise`; the nearest is `size`"),
        ("[[volumes]]\nmaterial = 'mist'", ":2: unknown material `mist`"),
        ("[[volumes]]\ntexture = 'flat.ktx2'", ":2: `texture` must be 3D"),
        ("[[volumes]]\ntexture = { path = 'a.png', grid = 'heat' }", ":2: `grid` is for .vdb"),
        ("[[volumes]]\ntexture = 'none.vdb'", "none.vdb"),
        ("[height_fog]\nanisotropy = 1", ":2: `anisotropy` must be -0.95 to 0.95"),
    ] {
        let message = load(&folder, text).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

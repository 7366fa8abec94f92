//! A `.sgeo` of the first release, which has none of the optional sections.

use glam::{DAffine3, Vec3};
use sastrugi::{CookOptions, DebugView, Loader, Model};
use sastrugi_tests::{Camera, Shape, Solid, World, meshes};

use crate::rig::{Rig, assert_depth, at};

/// The first release's cook made it from an OBJ file of [`waves`], with normals, UVs and an image of
/// 96 texels a side that is red on the left and blue on the right. Never replace it.
const VERSION_1: &[u8] = include_bytes!("version-1.sgeo");

fn waves() -> World {
    let lift = |at: Vec3| at.with_z(0.1 * (9.0 * at.x).sin() * (7.0 * at.y).cos());
    let shape = Shape::new(meshes::moved(&meshes::sheet(56), lift));
    World::new(vec![Solid::new(&shape, DAffine3::IDENTITY)])
}

#[test]
fn a_file_of_the_first_release_is_drawn_whole_as_it_is_and_saved_again() {
    let (mut rig, folder) = (Rig::exact(), tempfile::tempdir().unwrap());
    let [old, new] = ["old.sgeo", "new.sgeo"].map(|name| folder.path().join(name));
    std::fs::write(&old, VERSION_1).unwrap();
    Model::load(&old).unwrap().save(&new).unwrap();
    rig.camera = Camera::looking([0.1, -1.0, 2.5], [0.0; 3]);
    let reference = waves().depth(&rig.camera, rig.size);

    let from_bytes = Loader::new().model_from_bytes(VERSION_1, &old, &CookOptions::default());
    for model in [Model::load(&old), from_bytes, Model::load(&new)].map(Result::unwrap) {
        let info = model.info();
        assert_eq!((info.triangles, info.materials), (2 * 56 * 56, vec!["paint".into()]));
        assert!(info.warnings.is_empty() && model.cooked().meshes[0].page_bytes.len() >= 3);
        rig.scene = sastrugi::Scene::new();
        let model = rig.scene.add_model(&model).unwrap();
        rig.add(model, at([0.0; 3]));
        let shot = rig.shoot(DebugView::Albedo);
        assert_eq!(shot.counters().geometry_bytes_missing, 0);
        assert_depth(&shot.depth, &reference);
        let beside =
            |step| shot.color.pixels[(shot.color.pixels.len() / 2).wrapping_add_signed(step)];
        assert!(beside(-40).abs_diff_eq(Vec3::X, 0.01) && beside(40).abs_diff_eq(Vec3::Z, 0.01));
    }
}

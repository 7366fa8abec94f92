//! Decals, tints, masks and slots' materials in a scene and its file.

use glam::{DVec3, Vec3, dvec3, vec3};
use sastrugi::{Ray, RayFilter, SceneFile};

use crate::{assert_fails, at, load};

const LEVEL: &str = "
materials = { hole = {}, rust = {} }
sun.mask = 0b11
lights = [{ mask = 4 }]
instances = [
  { model = 'flag', name = 'door', position = [5, 0, 0], tint = [1, 0.5, 2], mask = 6, materials.0 = 'rust' },
]
decals = [
  { material = 'hole', parent = 'door', position = [0, 1, 0], normal = [1, 0, 0], order = -1, mask = 2 },
]
";

#[test]
fn a_file_states_them_and_a_decal_follows_its_parent() {
    let SceneFile { mut scene, decals, instances, materials, lights, .. } = load(LEVEL).unwrap();
    let (door, rust) = (instances[0][0], materials["rust"][0]);
    let (decal, instance) = (*scene.decal(decals[0]).unwrap(), scene.instance(door).unwrap());
    assert_eq!((decal.position, decal.order, decal.mask), (dvec3(5.0, 1.0, 0.0), -1, 2));
    assert!((decal.rotation * Vec3::Z).abs_diff_eq(Vec3::X, 1e-6));
    assert_eq!((instance.tint, instance.mask), (vec3(1.0, 0.5, 2.0), 6));
    assert_eq!((scene.sun().mask, scene.light(lights[0]).unwrap().mask), (3, 4));
    let ray = Ray::new(dvec3(5.0, 0.0, 1.0), DVec3::NEG_Z);
    assert_eq!(scene.cast_ray(&ray, &RayFilter::default()).unwrap().unwrap().material, rust);

    scene.edit_decal(decals[0], |decal| decal.position.y = 2.0).unwrap();
    scene.set_transforms(&[(door, at(7.0, 0.0, 0.0))]).unwrap();
    assert_fails(scene.remove_material(rust), "use material `rust`");
    scene.remove_instance(door).unwrap();
    assert_eq!(scene.decal(decals[0]).unwrap().position, dvec3(7.0, 2.0, 0.0));
    assert_eq!(scene.decal_parent(decals[0]), None);
    scene.remove_material(rust).unwrap();
}

#[test]
fn what_is_stale_or_not_finite_is_refused_and_changes_nothing() {
    let SceneFile { mut scene, decals, instances, materials, .. } = load(LEVEL).unwrap();
    let (door, hole) = (instances[0][0], materials["hole"][0]);
    let gone = scene.add_material(Default::default()).unwrap();
    scene.remove_material(gone).unwrap();
    let before = (*scene.decal(decals[0]).unwrap(), scene.instance(door).unwrap().clone());
    assert_fails(scene.edit_decal(decals[0], |it| it.material = gone), "material was removed");
    assert_fails(scene.edit_decal(decals[0], |it| it.opacity = f32::NAN), "`opacity` must be");
    assert_fails(scene.add_decal(before.0.facing(Vec3::ZERO)), "`rotation` must be");
    assert_fails(scene.edit_instance(door, |it| it.tint.y = f32::NAN), "`tint` must be");
    let with_slot =
        |slot, material| before.1.clone().with_material(hole).with_slot_material(slot, material);
    assert_fails(scene.add_instance(with_slot(0, gone)), "material was removed");
    assert_fails(scene.add_instance(with_slot(1, hole)), "no material slot 1");
    assert_eq!((scene.decal(decals[0]), scene.instance(door)), (Some(&before.0), Some(&before.1)));
    assert_fails(scene.remove_material(hole), "use material `hole`");
    scene.remove_decal(decals[0]).unwrap();
    scene.remove_material(hole).unwrap();
    assert_fails(scene.remove_decal(decals[0]), "the decal was removed");
    assert_fails(load(&LEVEL.replace("materials.0", "materials.Paint")), "`Paint`");
}

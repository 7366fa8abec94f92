//! Cached shadow pages equal fresh ones, and are drawn only when what they show changes.

use glam::{DVec3, Vec3, Vec4};
use sastrugi::{
    AlphaMode, ColorSpace, DebugView, Instance, InstanceId, Light, Material, MaterialId, Shader,
    Texture,
};
use sastrugi_tests::{Camera, meshes};

use crate::rig::{Rig, Shot, at, hooks, scaled};
use crate::shadows::{edit_sun, lying, shadowed_rig};

const HOOKS: &str = "
    vec3 world_position_offset(Vertex v) {
        return vec3(sin(v.time) + v.instance_data.x + scene_params.wind, 0, params.push);
    }
    float opacity_mask(Fragment f) {
        return fract(f.uv[0].x * 2.0) + sample_texture_lod(textures.holes, f.uv[0], 0.0).x;
    }
    void surface(Fragment f, inout Surface s) { s.roughness = params.roughness; }";

fn grey(value: u8) -> Texture {
    Texture::from_rgba8("grey", [1, 1, 1], vec![value; 4], ColorSpace::Linear).unwrap()
}

/// A floor under the sun and a lamp. Casters are hidden, so the picture changes only by shadows.
struct Stage {
    rig: Rig,
    last: Shot,
    rock: InstanceId,
    sheet: InstanceId,
    material: MaterialId,
}

impl Stage {
    fn new() -> Self {
        let mut rig = shadowed_rig([0.4, -1.0, 0.5]);
        edit_sun(&mut rig, |sun| sun.angle = 0.53);
        rig.camera = Camera::looking([0.6, 3.7, 5.2], [0.0; 3]);
        rig.scene.add_light(Light::point(DVec3::new(2.0, 4.0, -1.0), 30.0)).unwrap();
        rig.scene.set_param("wind", 0.0).unwrap();
        let [floor, sheet, rock] =
            [meshes::sheet(1), meshes::sheet(8), meshes::rock(40, 1)].map(|mesh| rig.model(mesh));
        rig.add(floor, lying([0.0; 3], 30.0));
        let mut material = hooks(HOOKS).with_param("push", 0.0).with_param("roughness", 0.5);
        material.textures.insert("holes".into(), grey(0));
        material.max_offset = 2.0;
        let material = rig.material(material);
        let rock = rig.add(rock, at([-1.5, 1.0, 0.0]));
        let sheet = rig.add_with(sheet, material, lying([1.0, 1.0, 0.0], 0.7));
        for id in [rock, sheet] {
            rig.scene.edit_instance(id, |instance| instance.visible = false).unwrap();
        }
        Self { last: rig.shoot(DebugView::Lit), rig, rock, sheet, material }
    }

    fn edit(&mut self, id: InstanceId, edit: impl FnOnce(&mut Instance)) {
        self.rig.scene.edit_instance(id, edit).unwrap();
    }

    fn edit_material(&mut self, edit: impl FnOnce(&mut Material)) {
        self.rig.scene.edit_material(self.material, edit).unwrap();
    }

    /// Draws a frame from the cache and one without, and returns the first.
    #[track_caller]
    fn assert_fresh(&mut self, case: &str) -> Shot {
        let cached = self.rig.shoot(DebugView::Lit);
        self.rig.settings.shadows.cache = false;
        let fresh = self.rig.shoot(DebugView::Lit);
        self.rig.settings.shadows.cache = true;
        assert_eq!(fresh.counters().shadow_pages_drawn, fresh.counters().shadow_pages_used);
        assert_eq!(unlike(&cached, &fresh), 0, "{case}: the cache is stale");
        cached
    }

    #[track_caller]
    fn assert_redraws(&mut self, case: &str, change: impl FnOnce(&mut Self)) {
        change(self);
        let shot = self.assert_fresh(case);
        assert!(unlike(&shot, &self.last) > 5, "{case} changes nothing");
        self.last = shot;
        self.assert_keeps(case, |_| {});
    }

    #[track_caller]
    fn assert_keeps(&mut self, case: &str, change: impl FnOnce(&mut Self)) {
        change(self);
        assert_eq!(self.rig.shoot(DebugView::Lit).counters().shadow_pages_drawn, 0, "{case}");
    }
}

fn unlike(a: &Shot, b: &Shot) -> usize {
    a.color.pixels.iter().zip(&b.color.pixels).filter(|(a, b)| a != b).count()
}

#[test]
fn every_change_of_a_caster_or_a_light_is_redrawn() {
    let mut stage = Stage::new();
    let (rock, model) = (stage.rock, stage.rig.scene.instance(stage.rock).unwrap().model);
    stage.assert_keeps("nothing", |_| {});
    stage.assert_keeps("an edit that changes nothing", |s| s.edit(rock, |it| it.data = Vec4::ONE));
    stage.assert_redraws("no error", |s| s.rig.settings.lod.pixel_error = 0.0);
    stage.assert_redraws("a first move", |s| s.edit(rock, |it| it.transform.position.x -= 0.5));
    stage.assert_redraws("a second move", |s| s.edit(rock, |it| it.transform.position.z += 1.5));
    stage.assert_redraws("not casting", |s| s.edit(rock, |it| it.casts_shadow = false));
    stage.assert_redraws("casting", |s| s.edit(rock, |it| it.casts_shadow = true));
    stage.assert_redraws("a cull distance", |s| s.edit(rock, |it| it.cull_distance = 1.0));
    let mut added = None;
    stage
        .assert_redraws("coming", |s| added = Some(s.rig.add(model, scaled([0.0, 1.0, 2.0], 0.4))));
    stage.assert_redraws("one in place of another", |s| {
        s.rig.scene.remove_instance(added.unwrap()).unwrap();
        let cube = s.rig.model(meshes::cube(1));
        added = Some(s.rig.add(cube, scaled([0.0, 1.0, 2.0], 0.4)));
    });
    stage.assert_redraws("going", |s| s.rig.scene.remove_instance(added.unwrap()).unwrap());
    stage.assert_redraws("the sun", |s| edit_sun(&mut s.rig, |sun| sun.direction.x -= 0.3));
    let lamp = stage.rig.scene.lights().next().unwrap().0;
    let edit_lamp =
        |s: &mut Stage, edit: fn(&mut Light)| s.rig.scene.edit_light(lamp, edit).unwrap();
    stage.assert_redraws("the lamp", |s| edit_lamp(s, |light| light.position.x -= 2.0));
    stage.assert_keeps("its colour", |s| edit_lamp(s, |light| light.color = Vec3::X));
    stage.assert_redraws("a large error", |s| s.rig.settings.lod.pixel_error = 30.0);
}

#[test]
fn a_small_caster_redraws_its_tiles_and_leaves_the_rest_of_their_pages_whole() {
    let mut stage = Stage::new();
    let model = |stage: &Stage, id| stage.rig.scene.instance(id).unwrap().model;
    let (rock, sheet) = (model(&stage, stage.rock), model(&stage, stage.sheet));
    let mut gauze = Material::new("gauze");
    (gauze.alpha_mode, gauze.base_color.w) = (AlphaMode::Blend, 0.4);
    let gauze = stage.rig.material(gauze);
    let gauze = stage.rig.add_with(sheet, gauze, lying([-0.5, 1.5, 0.5], 1.2));
    let pebble = stage.rig.add(rock, scaled([-2.5, 0.5, 1.2], 0.2));
    // They all join the moving layer.
    for id in [gauze, pebble, stage.rock] {
        stage.edit(id, |it| it.visible = false);
        stage.rig.shoot(DebugView::Lit);
        stage.edit(id, |it| it.transform.position.z += 0.1);
    }
    stage.last = stage.assert_fresh("the start");
    for _ in 0..8 {
        stage.assert_redraws("a step", |s| s.edit(pebble, |it| it.transform.position.x += 0.45));
    }
}

#[test]
fn every_change_that_a_hook_reads_is_redrawn() {
    let mut stage = Stage::new();
    let (sheet, material) = (stage.sheet, stage.material);
    stage.assert_redraws("time", |s| s.rig.time = 0.5);
    stage.assert_redraws("data", |s| s.edit(sheet, |it| it.data.x = -0.8));
    stage.assert_redraws("a parameter", |s| s.rig.set_param(material, "push", 0.6));
    stage.assert_redraws("the scene's", |s| s.rig.scene.set_param("wind", 0.7).unwrap());
    stage.assert_redraws("a texture", |s| {
        s.edit_material(|material| drop(material.textures.insert("holes".into(), grey(60))));
    });
    stage.assert_redraws("the cutoff", |s| s.edit_material(|material| material.alpha_cutoff = 0.8));
    stage.assert_redraws("the clamp", |s| s.edit_material(|material| material.max_offset = 0.4));
    let shader = Shader::new("hooks.glsl", &HOOKS.replace("* 2.0", "* 3.0"));
    stage.assert_redraws("the shader", |s| s.edit_material(|it| it.shader = Some(shader)));
    stage.assert_keeps("shading", |s| s.rig.set_param(material, "roughness", 0.9));
    stage.assert_keeps("its colour", |s| s.edit_material(|it| it.base_color = Vec4::ONE * 0.2));

    stage.assert_redraws("switching off", |s| s.edit(sheet, |it| it.evaluate_offset = false));
    stage.assert_keeps("time, with the offset off", |s| s.rig.time = 1.0);
    stage
        .assert_keeps("wind, with the offset off", |s| s.rig.scene.set_param("wind", 0.1).unwrap());
    stage.assert_redraws("switching on", |s| s.edit(sheet, |it| it.evaluate_offset = true));

    // An orthographic camera can back away without a change in its picture.
    stage.assert_redraws("distances", |s| {
        s.edit(sheet, |it| (it.offset_distance, it.mask_distance) = (10.0, 20.0));
        s.rig.camera = s.rig.camera.orthographic(7.0);
    });
    let back = stage.rig.camera.position.normalize();
    for (case, metres) in [("fading", 4.0), ("no offset", 4.0), ("no mask", 10.0)] {
        stage.assert_redraws(case, |s| s.rig.camera.position += back * metres);
    }
}

#[test]
fn the_cache_holds_while_the_camera_flies() {
    let mut stage = Stage::new();
    let (home, rock) = (stage.rig.camera, stage.rock);
    let mut drawn = 0;
    for step in 1..=12 {
        let along = f64::from(step) / 12.0;
        stage.rig.camera = Camera::looking(
            [0.6 + 3.0 * along, 3.7 - 3.0 * along, 5.2 - 4.0 * along],
            [-2.0 * along, 0.0, 0.0],
        );
        let counters = stage.rig.shoot(DebugView::Lit).counters();
        drawn += counters.shadow_pages_drawn * 100 / counters.shadow_pages_used;
    }
    assert!(drawn / 12 < 30, "{}% of the pages were drawn in a frame", drawn / 12);
    stage.assert_fresh("after a flight");

    // Pages that are out of sight must hear of changes too.
    stage.rig.camera = Camera::looking(home.position, [0.0, 50.0, 0.0]);
    stage.edit(rock, |it| it.transform.position.z += 1.5);
    stage.rig.shoot(DebugView::Lit);
    stage.rig.camera = home;
    stage.assert_fresh("after looking away");

    stage.rig.camera = home.shifted(DVec3::new(50e3, 0.0, 0.0));
    stage.rig.shoot(DebugView::Lit);
    stage.rig.camera = home;
    stage.assert_fresh("after a journey");
}

#[test]
fn a_small_or_swaying_caster_redraws_little() {
    let mut rig = shadowed_rig([0.4, -1.0, 0.5]);
    (rig.size, rig.camera) = ([1281, 721], Camera::looking([0.6, 2.0, 8.0], [0.0; 3]));
    let [floor, rock] = [meshes::sheet(1), meshes::rock(8, 1)].map(|mesh| rig.model(mesh));
    rig.add(floor, lying([0.0; 3], 100.0));
    let small = rig.add(rock, scaled([1.0, 0.1, 0.0], 0.1));
    let mut sway = hooks("vec3 world_position_offset(Vertex v) { return vec3(v.time, 0, 0); }");
    sway.max_offset = 0.2;
    let sway = rig.material(sway);
    let still = rig.shoot(DebugView::Shadow).counters().shadow_pages_used;
    let tree = rig.add_with(rock, sway, at([-2.0, 1.0, 0.0]));
    rig.scene.edit_instance(tree, |instance| instance.visible = false).unwrap();
    let moving = rig.shoot(DebugView::Shadow).counters().shadow_pages_used - still;
    rig.time = 0.1;
    let drawn = rig.shoot(DebugView::Shadow).counters().shadow_pages_drawn;
    assert!(moving > 0 && drawn == moving, "{drawn} were drawn, and {moving} hold what sways");

    rig.scene.set_transforms(&[(small, scaled([1.1, 0.1, 0.0], 0.1))]).unwrap();
    let drawn = rig.shoot(DebugView::Shadow).counters().shadow_pages_drawn;
    assert!(drawn > 0 && drawn * 20 < still, "{drawn} of {still} pages were drawn");
}

#[test]
fn a_caster_at_rest_leaves_the_moving_layer_only_while_others_move() {
    let mut stage = Stage::new();
    stage.rig.size = [33, 21];
    let rock = stage.rock;
    stage.edit(rock, |it| it.transform.position.x -= 0.5);
    let both_moving = stage.rig.shoot(DebugView::Lit).counters().shadow_pages_used;
    (0..125).for_each(|_| stage.assert_keeps("at rest", |_| {}));
    stage.edit(stage.sheet, |it| it.transform.position.x = 1e3);
    stage.rig.shoot(DebugView::Lit);
    let shot = stage.assert_fresh("back in the still layer");
    stage.edit(rock, |it| it.casts_shadow = false);
    let still = stage.rig.shoot(DebugView::Lit).counters().shadow_pages_used;
    assert!(shot.counters().shadow_pages_used == still && still < both_moving);
}

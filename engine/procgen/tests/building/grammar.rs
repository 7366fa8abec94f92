//! Operators and pieces.

use glam::{DVec3, Vec3, dvec3, ivec3, vec3};
use sastrugi_scene::ErrorKind;

use super::*;

/// A box of this size at the origin, under this grammar.
fn built(grammar: &str, size: IVec3) -> Zone {
    let keys = format!(
        "size = [20, 20, 20]\nfills = [{{ category = 'a', min = [0, 0, 0], max = {} }}]",
        size - 1
    );
    zone_of("grammar", grammar, &keys).unwrap()
}

/// Each prop's name, cell, size and turns, when `start` places stretching pieces `a` to `d`.
fn derived(start: &str, size: [i32; 3]) -> Vec<String> {
    let pieces =
        ["a", "b", "c", "d"].map(|name| format!("pieces.{name}.fill = 'stretch'\n")).concat();
    let zone = built(&format!("{pieces}start = {start}"), size.into());
    let describe = |prop: &Prop| {
        let [min, max] = zone.prop_bounds(prop);
        format!("{} {} {} {}", name(&zone, prop), prop.cell, max - min, prop.turns)
            .replace(", ", ",")
    };
    zone.props().iter().map(describe).collect()
}

#[test]
fn floors_and_their_small_branch() {
    let floors = "{ op = 'floors', bottom = 'a', middle = 'b', top = 'c', small = 'd' }";
    let expected = [
        "a [0,0,0] [2,1,3] 0",
        "b [0,1,0] [2,1,3] 0",
        "b [0,2,0] [2,1,3] 0",
        "c [0,3,0] [2,1,3] 0",
    ];
    assert_eq!(derived(floors, [2, 4, 3]), expected);
    assert_eq!(derived(floors, [2, 1, 3]), ["d [0,0,0] [2,1,3] 0"]);
}

#[test]
fn an_outline_faces_outwards() {
    let outline = "{ op = 'outline', corner = 'a', wall = 'b', center = 'c', small = 'd' }";
    let expected = [
        "a [0,0,0] [1,1,1] 0",
        "b [1,0,0] [2,1,1] 0",
        "a [3,0,0] [1,1,1] 1",
        "b [0,0,1] [1,1,1] 3",
        "c [1,0,1] [2,1,1] 0",
        "b [3,0,1] [1,1,1] 1",
        "a [0,0,2] [1,1,1] 3",
        "b [1,0,2] [2,1,1] 2",
        "a [3,0,2] [1,1,1] 2",
    ];
    assert_eq!(derived(outline, [4, 1, 3]), expected);
    assert_eq!(derived(outline, [4, 1, 1]), ["d [0,0,0] [4,1,1] 0"]);
}

#[test]
fn facing_is_carried_through_rules() {
    // The back face's left end is at the highest X.
    let repeat = "{ op = 'repeat', step = 2, pattern = ['a', 'b'], small = 'c' }";
    let expected = ["c [0,0,1] [1,1,1] 2", "b [1,0,1] [2,1,1] 2", "a [3,0,1] [2,1,1] 2"];
    assert_eq!(
        derived(&format!("{{ op = 'faces', faces = 'back', then = {repeat} }}"), [5, 1, 2]),
        expected
    );
    let sized = "{ op = 'turn', turns = 'long', then = { op = 'size', min = [4, 0, 0], then = 'a', else = 'b' } }";
    assert_eq!(derived(sized, [2, 1, 4]), ["a [0,0,0] [2,1,4] 1"]);
    assert_eq!(derived(sized, [3, 1, 2]), ["b [0,0,0] [3,1,2] 0"]);
}

#[test]
fn a_house_stays_one_box_beside_a_porch_on_any_side() {
    for porch in [ivec3(5, 0, 3), ivec3(3, 0, 5), ivec3(8, 0, 5), ivec3(5, 0, 8), ivec3(5, 3, 5)] {
        let mut zone =
            zone_of("grammar", "start = 'a'\npieces.a.fill = 'stretch'", "size = [16, 16, 16]")
                .unwrap();
        zone.fill(ivec3(4, 0, 4), ivec3(7, 2, 7), "a").unwrap();
        let changes = zone.fill(porch, porch, "a").unwrap();
        assert_eq!((changes.despawn.len(), changes.spawn.len()), (0, 1));
    }
}

#[test]
fn choices_follow_their_weights() {
    let choice = "{ op = 'choose', options = [{ weight = 3, then = 'a' }, { then = 'b' }, { weight = 0, then = 'c' }] }";
    let props = derived(&format!("{{ op = 'tile_fill', then = {choice} }}"), [16; 3]);
    let count = |name| props.iter().filter(|prop| prop.starts_with(name)).count();
    assert!(count('b').abs_diff(1024) < 100 && count('a') + count('b') == 4096);

    let by_column = choice.replace("options", "per = 'column', options");
    let props = derived(&format!("{{ op = 'tile_fill', then = {by_column} }}"), [8, 2, 8]);
    assert!((0..64).all(|cell| props[cell][..1] == props[cell + 64][..1]));
}

#[test]
fn a_piece_has_a_pivot_a_front_and_a_way_to_fill() {
    let place = |piece: &str| {
        let grammar = format!(
            "unit = 2\npieces.a = {piece}\nstart = {{ op = 'turn', turns = 1, then = 'a' }}"
        );
        let keys = "size = [1, 2, 5]\norigin = [10, 0, 0]\ncell_size = [2, 3, 4]
                    fills = [{ category = 'a', min = [0, 0, 0], max = [0, 1, 4] }]";
        let zone = zone_of("grammar", &grammar, keys).unwrap();
        let props = zone.props();
        let transform = zone.transform(&props[0]);
        (
            props.len(),
            transform.position,
            transform.scale,
            (transform.rotation * Vec3::NEG_Z).round(),
        )
    };
    // The box faces +X, so its width lies along Z and its left is at the lowest Z.
    let corner = "{ fill = 'stretch', pivot = [0, 1, 0] }";
    assert_eq!(place(corner), (1, dvec3(12.0, 6.0, 0.0), vec3(10.0, 3.0, 1.0), Vec3::X));
    let sideways = "{ fill = 'stretch', front = '+x' }";
    assert_eq!(place(sideways), (1, dvec3(11.0, 0.0, 10.0), vec3(1.0, 3.0, 10.0), Vec3::NEG_Z));
    let kept = "{ fill = 'keep', offset = [0, 0, -1], scale = 2 }";
    assert_eq!(place(kept), (1, dvec3(13.0, 0.0, 10.0), vec3(4.0, 3.0, 2.0), Vec3::X));
    let (count, position, scale, _) =
        place("{ size = [2, 1, 1], fill = ['repeat', 'stretch', 'keep'] }");
    assert!(count == 3 && position.distance(dvec3(11.0, 0.0, 10.0 / 3.0)) < 1e-9);
    assert!(scale.as_dvec3().distance(DVec3::new(5.0 / 3.0, 3.0, 1.0)) < 1e-6);
}

#[test]
fn rust_can_add_an_operator() {
    let grammar =
        "pieces.step.fill = 'stretch'\nstart = { op = 'stairs', rise = 2, each = 'step' }";
    let loader = ZoneLoader::new().with_operator("stairs", &["each"], &["rise"], |rule| {
        assert!(rule.is_covered(IVec3::NEG_Y) && !rule.is_covered(IVec3::Y));
        for x in 0..rule.size().x {
            let height = (x + 1) * rule.number("rise") as i32;
            rule.emit("each", ivec3(x, 0, 0), ivec3(1, height, 99), 2);
        }
    });
    let text = "size = [3, 5, 1]\nfills = [{ category = 'a', min = [0, 0, 0], max = [2, 4, 0] }]
                categories.a.grammar = 'a.toml'";
    let zone = loader.clone().with_file("a.toml", grammar).load_text(text, "zone.toml").unwrap();
    let tops: Vec<_> =
        zone.props().iter().map(|prop| (zone.prop_bounds(prop)[1], prop.turns)).collect();
    assert_eq!(tops, [(1.0, 2.0), (2.0, 4.0), (3.0, 5.0)].map(|(x, y)| (dvec3(x, y, 1.0), 2)));

    let error =
        loader.with_file("a.toml", &grammar.replace("rise", "rize")).load_text(text, "zone.toml");
    assert_eq!(
        error.unwrap_err().to_string(),
        "a.toml:2: unknown key `rize`; the nearest is `rise`"
    );
}

#[test]
fn rules_that_explode_or_nest_without_end_are_refused() {
    let chain = |count: usize, rule: fn(usize) -> String| {
        let rules: String = (0..count).map(|n| format!("rules.r{n} = {}\n", rule(n + 1))).collect();
        zone_of(
            "grammar",
            &format!("start = 'r0'\npieces.r{count} = {{}}\n{rules}"),
            "size = [2, 2, 2]",
        )
    };
    let mut zone = chain(60, |next| format!("['r{next}', 'r{next}']")).unwrap();
    let error = sastrugi_scene::Error::from(zone.fill(IVec3::ZERO, IVec3::ONE, "a").unwrap_err());
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(zone.voxel(IVec3::ZERO).is_none() && zone.props().is_empty());

    assert_eq!(chain(5000, |next| format!("['r{next}']")).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(chain(5000, |next| format!("'r{next}'")).unwrap_err().kind(), ErrorKind::Limit);
}

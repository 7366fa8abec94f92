//! Queries, and edits while a scene holds the terrain.

use glam::{DVec3, Vec3};
use sastrugi::{ErrorKind, Heightmap, LayerMap, Material, ModelId, Scene, Terrain};

use crate::{Map, hills, options};

#[test]
fn queries_follow_spacing_scale_and_position() {
    let mut options = options(0.0, None);
    (options.spacing, options.height_scale) = (0.3, 0.5);
    let mut terrain = Map::new([11, 7], |x, z| 3.0 * x - 1.2 * z).terrain(&options);
    terrain.position = DVec3::new(-2e6, 40.0, 10.0);
    for (x, z) in [(0.0, 0.0), (1.234, 0.77), (3.0, 1.8)] {
        let height = terrain.height(x - 2e6, z + 10.0).unwrap();
        assert!((height - (40.0 + 5.0 * x - 2.0 * z)).abs() < 1e-5, "{height}");
        let normal = terrain.normal(x - 2e6, z + 10.0).unwrap();
        assert!(normal.abs_diff_eq(Vec3::new(-5.0, 1.0, 2.0).normalize(), 1e-5), "{normal}");
    }
    for (x, z) in [(-0.01, 1.0), (3.01, 1.0), (1.0, 1.81), (f64::NAN, 1.0)] {
        assert_eq!(terrain.height(x - 2e6, z + 10.0), None);
    }
    let bounds = terrain.model().info().bounds;
    assert!(bounds[1].abs_diff_eq(DVec3::new(3.0, 15.0, 1.8), 1e-5), "{bounds:?}");
}

#[test]
fn types_keep_their_border_and_weights_blend() {
    let mut terrain = Map::new([41, 21], |_, _| 0.0).terrain(&options(0.0, None));
    assert_eq!(terrain.type_at(1.0, 1.0), None);
    terrain.set_layers(Some(LayerMap::from_types([2, 2], vec![0, 1, 2, 200]).unwrap()));
    let types = [(19.9, 9.9), (20.1, 9.9), (0.0, 20.0), (40.0, 10.1)];
    assert_eq!(types.map(|(x, z)| terrain.type_at(x, z).unwrap()), [0, 1, 2, 200]);
    assert_eq!([0, 1].map(|layer| terrain.weight_at(20.1, 3.0, layer).unwrap()), [0.0, 1.0]);
    terrain.replace_layers([1, 0], &LayerMap::from_types([1, 1], vec![9]).unwrap()).unwrap();
    assert_eq!(types.map(|(x, z)| terrain.type_at(x, z).unwrap()), [0, 9, 2, 200]);

    let weights = LayerMap::from_weights([2, 1], 2, vec![255, 0, 0, 255]).unwrap();
    assert!(terrain.replace_layers([0, 0], &weights).unwrap_err().to_string().contains("types"));
    terrain.set_layers(Some(weights));
    let blend = [3.0, 15.0, 25.0, 39.0].map(|x| terrain.weight_at(x, 5.0, 1).unwrap());
    assert_eq!(blend, [0.0, 0.25, 0.75, 1.0]);
    assert_eq!([15.0, 25.0].map(|x| terrain.type_at(x, 5.0).unwrap()), [0, 1]);
    assert_eq!(terrain.weight_at(15.0, 5.0, 2), Some(0.0));
}

fn tile_models(scene: &Scene) -> Vec<ModelId> {
    scene.terrain_instances().iter().map(|&id| scene.instance(id).unwrap().model).collect()
}

/// Each tile's vertices and triangles at the finest level, apart from the grid's origin.
fn finest(terrain: &Terrain) -> Vec<Vec<(DVec3, Vec3)>> {
    let corners = |tile: &sastrugi_geometry::CookedMesh| {
        let mesh = tile.cut_at_error(0.0).unwrap();
        let corner = |&i: &u32| {
            (mesh.origin + mesh.positions[i as usize].as_dvec3(), mesh.normals[i as usize])
        };
        mesh.triangles.as_flattened().iter().map(corner).collect()
    };
    terrain.model().cooked().meshes.iter().map(corners).collect()
}

#[test]
fn a_rectangle_recooks_only_the_tiles_that_read_it_and_gives_what_a_fresh_cook_does() {
    let (mut map, options) = (Map::new([65, 49], hills), options(0.0, Some(16)));
    let mut scene = Scene::new();
    scene.set_terrain(Some(map.terrain(&options))).unwrap();
    let instances = scene.terrain_instances().to_vec();
    scene.edit_instance(instances[5], |tile| tile.casts_shadow = false).unwrap();
    let edits: [([u32; 2], [u32; 2], &[usize]); 4] = [
        ([18, 18], [13, 13], &[5]),
        // A seam's normals read one sample beyond it.
        ([17, 20], [1, 1], &[4, 5]),
        ([47, 31], [2, 2], &[6, 7, 10, 11]),
        ([18, 18], [13, 13], &[]),
    ];
    for (first, size, expected) in edits {
        let (before, patch) = (tile_models(&scene), Map::new(size, |_, _| 2.0));
        scene.edit_terrain(|terrain| terrain.replace_heights(first, &patch.heightmap())).unwrap();
        let changed: Vec<_> = (0..12).filter(|&i| tile_models(&scene)[i] != before[i]).collect();
        assert_eq!(changed, expected);
        for (x, z) in (0..size[0]).flat_map(|x| (0..size[1]).map(move |z| (x, z))) {
            map.values[((first[1] + z) * 65 + first[0] + x) as usize] = 2.0;
        }
    }
    assert!(finest(scene.terrain().unwrap()) == finest(&map.terrain(&options)));
    assert_eq!(scene.terrain_instances(), instances);
    assert!(!scene.instance(instances[5]).unwrap().casts_shadow);
    assert_eq!(scene.materials().count(), 12, "the replaced tiles are gone");

    // A peak beyond the grid that the tiles share.
    let peak = Heightmap::new([1, 1], vec![5000.0]).unwrap();
    scene.edit_terrain(|terrain| terrain.replace_heights([3, 3], &peak)).unwrap();
    let corners = finest(scene.terrain().unwrap()).concat();
    assert!(corners.iter().any(|(at, _)| *at == DVec3::new(3.0, 5000.0, 3.0)));

    scene.set_terrain(None).unwrap();
    assert_eq!((scene.instances().count(), scene.materials().count()), (0, 0));
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let message = |result: sastrugi::Result<Heightmap>| result.unwrap_err().to_string();
    assert!(message(Heightmap::new([2, 2], vec![0.0; 3])).contains("needs 4 values, not 3"));
    assert!(message(Heightmap::new([0, 2], Vec::new())).contains("empty"));
    assert!(message(Heightmap::new([u32::MAX; 2], Vec::new())).contains("limits"));
    let holed = Heightmap::new([2, 2], vec![0.0, 0.0, f32::NAN, 0.0]);
    assert!(message(holed).contains("column 0, row 1 is NaN"));
    assert!(LayerMap::from_weights([1, 1], 17, vec![0; 17]).is_err());

    let map = Map::new([9, 9], hills);
    type Flaw = fn(&mut sastrugi::TerrainOptions);
    let wrong: [(Flaw, &str); 5] = [
        (|options| options.spacing = 0.0, "`spacing`"),
        (|options| options.max_error = f64::NAN, "`max_error`"),
        (|options| options.tile_size = Some(0), "`tile_size`"),
        (|options| options.height_scale = 1e300, "`height_scale`"),
        (|options| options.height_scale = 1e7, "may span"),
    ];
    for (spoil, cause) in wrong {
        let mut options = options(0.0, None);
        spoil(&mut options);
        let error = Terrain::new(&map.heightmap(), &options).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(Terrain::new(&Map::new([1, 9], hills).heightmap(), &options(0.0, None)).is_err());

    let mut scene = Scene::new();
    assert!(scene.edit_terrain(|_| Ok(())).is_err());
    scene.set_terrain(Some(map.terrain(&options(0.0, None)))).unwrap();
    let (before, patch) = (tile_models(&scene), Map::new([2, 2], |_, _| 50.0).heightmap());
    for first in [[8, 0], [0, u32::MAX]] {
        let error = scene.edit_terrain(|terrain| terrain.replace_heights(first, &patch));
        assert!(error.unwrap_err().to_string().contains("leaves the map"));
    }
    let foreign = Scene::new().add_material(Material::default()).unwrap();
    let error = scene.edit_terrain(|terrain| {
        terrain.material = Some(foreign);
        terrain.replace_heights([0, 0], &patch)
    });
    assert_eq!(error.unwrap_err().kind(), ErrorKind::StaleHandle);
    assert_eq!(tile_models(&scene), before);
    assert_eq!(scene.terrain().unwrap().height(0.0, 0.0), Some(map.at(0, 0)));
}

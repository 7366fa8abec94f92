use std::io::Write;

use glam::{DMat4, DVec3, IVec3, dvec3, ivec3};
use sastrugi_import::{DenseGrid, import_vdb};
use sastrugi_tests::corpus;

const HALF_ONE: u16 = 0x3c00;

fn read(bytes: &[u8], name: Option<&str>) -> Result<DenseGrid, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    import_vdb(file.path(), name).map_err(|error| error.to_string())
}

fn words(words: &[u32]) -> Vec<u8> {
    bytemuck::cast_slice(words).to_vec()
}

fn text(text: &str) -> Vec<u8> {
    [words(&[text.len() as u32]), text.into()].concat()
}

/// A grid's name, the type of its values, its parent's name, its transform and its tree.
type Grid<'a> = (&'a str, &'a str, &'a str, DMat4, Vec<u8>);

fn file(grids: &[Grid]) -> Vec<u8> {
    let counts = words(&[0, grids.len() as u32]);
    let mut bytes = [b" BDV\0\0\0\0".to_vec(), words(&[224, 10, 0]), vec![1; 37], counts].concat();
    for (name, kind, parent, transform, tree) in grids {
        let matrix = transform.to_cols_array().map(f64::to_le_bytes).concat();
        let body = [words(&[3, 0]), text("AffineMap"), matrix, tree.clone()].concat();
        bytes.extend([text(name), text(&format!("Tree_{kind}_5_4_3")), text(parent)].concat());
        let end = (bytes.len() + 24 + body.len()) as u32;
        bytes.extend([words(&[0, 0, 0, 0, end, 0]), body].concat());
    }
    bytes
}

fn zipped_file() -> Vec<u8> {
    file(&[("heat", "float", "", DMat4::IDENTITY, zipped_tree())])
}

/// A tile of 8³ ones at the origin, and a voxel of 2 at (8, 7, 1).
fn zipped_tree() -> Vec<u8> {
    let mask = |places: usize, set: &[usize]| {
        let mut bits = vec![0u8; places / 8];
        set.iter().for_each(|place| bits[place / 8] |= 1 << (place % 8));
        bits
    };
    let values = |values: &[f32]| {
        let mut zip = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
        zip.write_all(bytemuck::cast_slice(values)).unwrap();
        let packed = zip.finish().unwrap();
        [vec![0], words(&[packed.len() as u32, 0]), packed].concat()
    };
    let leaf = mask(512, &[7 * 8 + 1]);
    [
        words(&[1, 0, 0, 1, 0, 0, 0]),
        [mask(32_768, &[0]), mask(32_768, &[]), values(&[])].concat(),
        [mask(4096, &[256]), mask(4096, &[0]), values(&[1.0])].concat(),
        [leaf.clone(), leaf, values(&[2.0])].concat(),
    ]
    .concat()
}

#[test]
fn tiles_and_voxels_land_in_rows_from_the_top() {
    let grid = read(&zipped_file(), None).unwrap();
    assert_eq!((grid.bounds, grid.active_voxels), ([IVec3::ZERO, ivec3(8, 7, 7)], 513));
    let column: Vec<u16> = (0..8).map(|row| grid.texels[(8 + row) * 9 + 8][0]).collect();
    assert_eq!(column, [0x4000, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(grid.texels[0], [HALF_ONE; 4]);
    assert!(read(&zipped_file(), Some("density")).unwrap_err().contains("only \"heat\""));
    assert!(read(b"v 0 0 0\n", None).unwrap_err().contains("not an OpenVDB file"));
}

#[test]
fn the_corpus_gives_the_figures_of_vdb_print() {
    let Some(folder) = corpus::path("vdb") else { return };
    let load = |file: &str, name: &str, voxels: usize, bounds: [IVec3; 2]| {
        let grid = import_vdb(&folder.join(file), None).unwrap();
        assert_eq!((&*grid.name, grid.active_voxels, grid.bounds), (name, voxels as u64, bounds));
        assert_eq!(grid.texels.iter().filter(|texel| texel[3] == HALF_ONE).count(), voxels);
        grid
    };
    let smoke = load("smoke.vdb", "density", 1_049_275, [ivec3(1, 2, 1), ivec3(111, 223, 112)]);
    assert!((smoke.max_value - 5.71484).abs() < 1e-5, "{}", smoke.max_value);

    let sphere = load("fog_sphere_blosc.vdb", "density", 465, [-ivec3(5, 4, 5), ivec3(5, 4, 5)]);
    assert_eq!((sphere.max_value, sphere.texels[sphere.texels.len() / 2]), (1.0, [HALF_ONE; 4]));
    let corner = sphere.world_from_index.transform_point3(DVec3::ONE);
    assert!(corner.abs_diff_eq(dvec3(0.2, 2.2, 0.2), 1e-6), "{corner}");

    let colors = load("sphereCd.vdb", "Cd", 9047, [IVec3::splat(-12), IVec3::splat(12)]);
    assert!((colors.world_from_index.matrix3.x_axis.x - 0.1).abs() < 1e-6);
    assert!(colors.texels.iter().any(|texel| texel[0] != texel[1]));
}

#[test]
fn damage_never_panics() {
    let blosc = corpus::path("vdb/fog_sphere_blosc.vdb").map(|path| std::fs::read(path).unwrap());
    for whole in blosc.into_iter().chain([zipped_file()]) {
        let last = whole.len() - 1;
        for at in (0..900).step_by(7).chain((last - 2500..last).step_by(19)) {
            assert!(read(&whole[..at], None).is_err(), "cut at {at}");
            let mut bytes = whole.clone();
            bytes[at] ^= 0x81;
            let _ = read(&bytes, None);
        }
    }
}

#[test]
fn the_density_is_found_among_other_grids() {
    let chosen = |names: &[(&str, &str)]| {
        let grid = |&(name, kind)| (name, kind, "", DMat4::IDENTITY, zipped_tree());
        let grid = read(&file(&names.iter().map(grid).collect::<Vec<_>>()), None).unwrap();
        (grid.name, grid.warnings.len())
    };
    assert_eq!(chosen(&[("temperature", "float"), ("Density", "float")]), ("Density".into(), 0));
    assert_eq!(chosen(&[("id", "int32"), ("Cd", "vec3s"), ("soot", "float")]), ("soot".into(), 0));
    assert_eq!(chosen(&[("temperature", "float"), ("soot", "float")]), ("soot".into(), 1));
}

#[test]
fn a_shared_tree_is_placed_by_its_own_transform_which_may_mirror() {
    let swapped =
        DMat4::from_cols_array_2d(&[0, 2, 1, 3].map(|axis| DMat4::IDENTITY.col(axis).to_array()));
    let grids = [
        ("a", "float", "", DMat4::IDENTITY, zipped_tree()),
        ("density", "float", "a", swapped, Vec::new()),
    ];
    let grid = read(&file(&grids), None).unwrap();
    let at = grid.texels.iter().position(|texel| texel[0] == 0x4000).unwrap() as i32;
    let index = ivec3(at % 9, 7 - at / 9 % 8, at / 72).as_dvec3();
    assert_eq!(grid.world_from_index.transform_point3(index), dvec3(8.0, 1.0, 7.0));
    assert!(grid.world_from_index.matrix3.determinant() > 0.0);
}

#[test]
fn an_empty_grid_is_clear() {
    let grid =
        read(&file(&[("density", "float", "", DMat4::IDENTITY, words(&[1, 0, 0, 0]))]), None)
            .unwrap();
    assert_eq!((grid.texels, grid.active_voxels, grid.max_value), (vec![[0; 4]], 0, 0.0));
}

use std::io::Write;

use glam::{DVec3, IVec3, dvec3, ivec3};
use sastrugi_import::{DenseGrid, import_vdb};
use sastrugi_tests::corpus;

const HALF_ONE: u16 = 0x3c00;

fn read(bytes: &[u8], name: Option<&str>) -> Result<DenseGrid, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    import_vdb(file.path(), name).map_err(|error| error.to_string())
}

/// A zipped grid with a tile of 8³ ones at the origin, and a voxel of 2 at (8, 7, 1).
fn zipped_file() -> Vec<u8> {
    let words = |words: &[u32]| bytemuck::cast_slice::<_, u8>(words).to_vec();
    let text = |text: &str| [words(&[text.len() as u32]), text.into()].concat();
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
        [b" BDV\0\0\0\0".to_vec(), words(&[224, 10, 0]), vec![0; 37], words(&[0, 1])].concat(),
        [text("heat"), text("Tree_float_5_4_3"), text(""), vec![0; 24], words(&[3, 0])].concat(),
        [text("TranslationMap"), vec![0; 24], words(&[1, 0, 0, 1, 0, 0, 0])].concat(),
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

//! `terrain`.

use serde_json::Value;

use crate::Folder;

#[test]
fn a_heightmap_becomes_a_glb_or_an_sgeo_of_the_same_shape() {
    let folder = Folder::new();
    // A roof whose ridge runs along Z.
    let samples =
        (0..33 * 33).map(|index: i32| 1000 - 50 * (index % 33 - 16).unsigned_abs() as u16);
    folder.write("roof.r16", samples.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for (flags, triangles) in [("", 4), ("--tile-size 16", 8), ("--max-error 9", 2)] {
        for output in ["a.glb", "a.sgeo"] {
            folder.ok(&format!(
                "terrain roof.r16 -o {output} --spacing 2.5 --height-scale 0.01 {flags}"
            ));
            let info: Value =
                serde_json::from_str(&folder.ok(&format!("info {output} --json"))).unwrap();
            let top = if triangles == 2 { 2.0 } else { 10.0 };
            assert_eq!(info["triangles"], triangles, "{output} {flags}");
            let bounds: [[f64; 3]; 2] = serde_json::from_value(info["bounds"].clone()).unwrap();
            let mut pairs = bounds.as_flattened().iter().zip([0.0, 2.0, 0.0, 80.0, top, 80.0]);
            // With an error allowed, heights are rounded to the tiles' grid.
            assert!(pairs.all(|(got, wanted)| (got - wanted).abs() < 1e-4), "{bounds:?}");
        }
    }

    folder.write("odd.r16", [0; 10]);
    folder.fails("terrain odd.r16 -o b.glb", 1, "odd.r16: its 10 bytes are no square");
    folder.fails("terrain square.obj -o b.glb", 1, "not a readable PNG");
    std::fs::write(folder.path("a.raw"), [500_i16, 501, 502, 503].map(i16::to_be_bytes).concat())
        .unwrap();
    folder.fails("terrain a.raw -o b.glb", 1, "--encoding u16be");
    folder.fails("terrain a.raw -o b.glb --encoding u17", 2, "terrarium");
    std::fs::write(folder.path("b.raw"), [0x80; 8]).unwrap();
    folder.fails("terrain b.raw -o b.glb --encoding i16be --no-data -32640", 1, "no height");
    folder.fails("terrain roof.r16 -o b.obj", 2, ".glb or .sgeo");
    folder.fails("terrain roof.r16 -o b.glb --max-error -1", 2, "at least 0");
    folder.fails("terrain roof.r16 -o b.glb --spacing 0", 2, "above 0");
}

//! TIFF and GeoTIFF.

use sastrugi_image::Survey;

use crate::*;

#[derive(Clone, Copy)]
enum Value<'a> {
    Shorts(&'a [u16]),
    Doubles(&'a [f64]),
    Text(&'a str),
}
use Value::{Doubles, Shorts, Text};

/// Of 2x1 grey bytes, unless `tags` say otherwise.
fn tiff(tags: &[(u16, Value)], samples: &[u8]) -> Vec<u8> {
    let length = [samples.len() as u16];
    let usual = [(256, &[2]), (257, &[1]), (258, &[8]), (262, &[1]), (273, &[8]), (279, &length)];
    let mut all = std::collections::BTreeMap::from(usual.map(|(tag, it)| (tag, Shorts(it))));
    all.extend(tags.iter().copied());
    let (mut bytes, mut entries) = ([b"II*\0\0\0\0\0", samples].concat(), Vec::new());
    for (tag, value) in &all {
        let (kind, count, mut data): (u16, _, Vec<u8>) = match value {
            Shorts(it) => (3, it.len(), it.iter().flat_map(|it| it.to_le_bytes()).collect()),
            Doubles(it) => (12, it.len(), it.iter().flat_map(|it| it.to_le_bytes()).collect()),
            Text(it) => (2, it.len() + 1, it.bytes().chain([0]).collect()),
        };
        if data.len() > 4 {
            let place = bytes.len() as u32;
            bytes.append(&mut data);
            data.extend(place.to_le_bytes());
        }
        data.resize(4, 0);
        entries.extend(
            [&tag.to_le_bytes()[..], &kind.to_le_bytes(), &(count as u32).to_le_bytes(), &data]
                .concat(),
        );
    }
    let place = bytes.len() as u32;
    bytes[4..8].copy_from_slice(&place.to_le_bytes());
    [&bytes[..], &(all.len() as u16).to_le_bytes(), &entries, &[0; 4]].concat()
}

#[test]
fn every_layout_gives_the_same_colours() {
    let three = [(258, Shorts(&[8; 3])), (262, Shorts(&[2])), (277, Shorts(&[3]))];
    let planar = [(273, Shorts(&[8, 10, 12])), (279, Shorts(&[2; 3])), (284, Shorts(&[2]))];
    let four = |kind| [(258, Shorts(&[8; 4])), (262, Shorts(kind)), (277, Shorts(&[4]))];
    let palette = [(258, Shorts(&[1])), (262, Shorts(&[3])), (320, Shorts(&[0, !0, 0, 0, !0, 0]))];
    for file in [
        tiff(&three, &[255, 0, 0, 0, 0, 255]),
        tiff(&[&three[..], &planar].concat(), &[255, 0, 0, 0, 0, 255]),
        tiff(&[&three[..], &[(274, Shorts(&[2]))]].concat(), &[0, 0, 255, 255, 0, 0]),
        tiff(&four(&[5]), &[0, 255, 255, 0, 255, 255, 0, 0]),
        tiff(&[&four(&[2])[..], &[(338, Shorts(&[1]))]].concat(), &[9, 0, 0, 9, 0, 0, 255, 255]),
        tiff(&palette, &[0b1000_0000]),
    ] {
        assert_eq!(rgb(colors(&file)), [[255.0, 0.0, 0.0], [0.0, 0.0, 255.0]]);
        mangle(&file);
    }
    assert_refused(&tiff(&[(259, Shorts(&[50_000]))], &[0; 2]), "save it with LZW or Deflate");
}

#[test]
fn a_geotiff_says_what_its_samples_stand_for() {
    let survey = |keys: &[u16], scale: [f64; 3], north: f64, more: &[(u16, Value)]| {
        let (keys, tie) =
            ([&[1, 1, 0, keys.len() as u16 / 4], keys].concat(), [0.0, 0.0, 0.0, 7.0, north, 0.0]);
        let signed = [(258, Shorts(&[16])), (339, Shorts(&[2]))];
        let place = [(33_550, Doubles(&scale)), (33_922, Doubles(&tie)), (34_735, Shorts(&keys))];
        let file = tiff(&[&signed[..], &place, more].concat(), &[0xfe, 0xff, 5, 0]);
        let image = decode(&file, Purpose::Heights).unwrap();
        assert_eq!(image.channel(0), [-2.0, 5.0]);
        image.survey
    };
    let xml = "<GDALMetadata><Item name=\"OFFSET\" sample=\"0\" role=\"offset\">100</Item>\
        <Item name=\"SCALE\" sample=\"0\" role=\"scale\">0.5</Item></GDALMetadata>";
    let gdal = [(42_112, Text(xml)), (42_113, Text("-2"))];
    let spacing_m = Some([30.0, 20.0]);
    assert_eq!(
        survey(&[1024, 0, 1, 1], [30.0, 20.0, 0.0], 5e6, &gdal),
        Survey {
            spacing_m,
            is_south_first: false,
            unit_m: 0.5,
            offset_m: 100.0,
            no_data: Some(-2.0)
        }
    );
    let feet = survey(&[3076, 0, 1, 9002], [10.0, -10.0, 0.0], 0.0, &[]);
    assert_eq!(
        (feet.spacing_m, feet.unit_m, feet.is_south_first),
        (Some([3.048; 2]), 0.3048, true)
    );
    // At 60 degrees, one of longitude spans 55,800 m and one of latitude 111,412 m.
    let [x, y] = survey(&[1024, 0, 1, 2], [1e-3, 1e-3, 0.0], 60.0, &[]).spacing_m.unwrap();
    assert!((x - 55.8).abs() < 0.01 && (y - 111.412).abs() < 0.01, "{x} {y}");
    let mercator = survey(&[3072, 0, 1, 3857], [10.0, 10.0, 0.0], 8_399_738.0, &[]);
    assert!((mercator.spacing_m.unwrap()[0] - 5.0).abs() < 1e-3);
}

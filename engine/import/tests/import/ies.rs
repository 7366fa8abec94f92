use sastrugi_import::{Photometry, import_ies};

use crate::saved_elsewhere;

fn file(horizontal: &str, candela: &str) -> String {
    let count = horizontal.split(' ').count();
    format!(
        "IESNA:LM-63-2002\n[MANUFAC] none\nTILT=NONE\n1 -1 2 3 {count} 1 2 0 0 0\n0.5 1 10\n\
         0 45 90\n{horizontal}\n{candela}\n"
    )
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Photometry, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    import_ies(file.path()).map_err(|error| error.to_string())
}

#[test]
fn every_symmetry_fills_the_circle() {
    let around = |horizontal: &str, candela: &str| {
        let lamp = read(file(horizontal, candela)).unwrap();
        [0.0, 45.0, 90.0, 180.0, 270.0, 315.0].map(|angle| lamp.candela(45.0, angle))
    };
    assert_eq!(around("0", "9 4 0"), [4.0; 6]);
    assert_eq!(around("0 90", "9 4 0 9 8 0"), [4.0, 6.0, 8.0, 4.0, 8.0, 6.0]);
    assert_eq!(around("0 90 180", "9 4 0 9 8 0 9 2 0"), [4.0, 6.0, 8.0, 2.0, 8.0, 6.0]);
    assert_eq!(around("90 180 270", "9 4 0 9 8 0 9 2 0"), [8.0, 6.0, 4.0, 8.0, 2.0, 5.0]);
    assert_eq!(around("0 90 180 270", "9 4 0 9 8 0 9 2 0 9 6 0"), [4.0, 6.0, 8.0, 2.0, 6.0, 5.0]);
    let lamp = read(file("0", "9 4 1")).unwrap();
    assert_eq!([22.5, 90.0, 91.0].map(|angle| lamp.candela(angle, 0.0)), [6.5, 1.0, 0.0]);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = file("0 90", "9 4 0\n9 8 0");
    let mut forms = saved_elsewhere(&text);
    forms.push(text.replace("9 4 0", "9, 4,0,").into());
    forms.push(text.replace("TILT=NONE", "tilt = INCLUDE\n1\n2\n0 90\n1 1").into());
    forms.push([b"Latin-1: 25\xb0\n", &text.as_bytes()[17..], b"\x1a"].concat());
    forms.iter().for_each(|bytes| assert_eq!(read(bytes), read(&text)));
    assert_eq!(read(&text).unwrap().peak_candela(), 9.0);
}

#[test]
fn mistakes_are_named() {
    for (text, cause) in [
        ("hello".into(), "no TILT= line"),
        (file("0", "9 4"), "ends within the candela values"),
        (file("0", "9 x 1"), "line 8: \"x\" is not a number"),
        (file("0", "9,5 4,5 1,5"), "decimals with a point"),
        (file("90 0", "9 4 0 9 8 0"), "must rise"),
        (file("0", "0 0 0"), "gives no light"),
        (file("0", "9 4 1").replace("3 1 1 2", "3 1 4 2"), "must be 1, 2 or 3"),
        (file("0", "9 4 1").replace("3 1 1 2", "3 1e9 1 2"), "more than the limit"),
    ] {
        let message = read(text).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn only_the_old_editions_have_a_ballast_lamp_factor() {
    let text = file("0", "9 4 1").replace("0.5 1 10", "0.5 0.5 10");
    for (edition, peak) in
        [("IESNA91", 4.5), ("", 4.5), ("IESNA:LM-63-1995", 9.0), ("IES:LM-63-2019", 9.0)]
    {
        assert_eq!(read(text.replace("IESNA:LM-63-2002", edition)).unwrap().peak_candela(), peak);
    }
}

#[test]
fn floodlights_of_type_b_and_a_shine_along_the_nadir() {
    let lamp = |kind: u32| {
        let header = format!("TILT=NONE\n1 -1 1 3 2 {kind} 2 0 0 0\n1 1 9\n-90 0 90\n0 90\n");
        read(header + "0 90 180\n0 0 0\n").unwrap()
    };
    for kind in [2, 3] {
        let directions =
            [(0.0, 0.0), (30.0, 0.0), (30.0, 180.0), (30.0, 90.0), (30.0, 270.0), (120.0, 90.0)];
        let found =
            directions.map(|(from_nadir, about)| lamp(kind).candela(from_nadir, about).round());
        assert_eq!(found, [90.0, 120.0, 60.0, 60.0, 60.0, 0.0]);
    }
    // Equally far up, aside and ahead: 45 degrees in the plane that turns, and 35.3 within it.
    let diagonal = |kind| lamp(kind).candela(54.7356, 45.0).round();
    assert_eq!([2, 3].map(diagonal), [82.0, 63.0]);
}

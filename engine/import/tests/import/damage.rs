//! Wrong and damaged files give a message or a sound model, and never a panic.

use sastrugi_import::import;
use sastrugi_tests::corpus;

use crate::{TRIANGLE, assert_refused, assert_sound, fbx, gltf, obj, ply, stl};

#[test]
fn missing_empty_and_foreign_files_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let message = import(folder.path().join("gone.glb")).unwrap_err().to_string();
    assert!(message.contains("gone.glb: cannot be read"), "{message}");
    assert!(import(folder.path()).unwrap_err().cause.contains("not a regular file"));
    assert_refused("a.dae", "x", "ends in none of .gltf, .glb, .fbx, .obj, .ply, .stl");
    assert_refused("a.obj", "", "the file is empty");
    assert_refused("a.glb", obj::TEXT, "no glTF");
}

/// Imports `bytes` cut short and with bytes changed, in a seeded way.
fn mangle(name: &str, bytes: &[u8], rounds: usize) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let mut state = 0x9e37_79b9_u64;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % below
    };
    let mut refused = 0;
    for round in 0..rounds {
        let mut bytes = bytes.to_vec();
        for _ in 0..=random(3) {
            let at = random(bytes.len());
            bytes[at] =
                if round % 2 == 0 { b"0123459-e/ \n"[random(12)] } else { random(256) as u8 };
        }
        if round % 5 == 0 {
            bytes.truncate(random(bytes.len()));
        }
        // Overwriting would make the file system flush.
        let _ = std::fs::remove_file(&path);
        std::fs::write(&path, bytes).unwrap();
        match import(&path) {
            Ok(imported) => assert_sound(&imported),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 0, "{name}");
}

#[test]
fn damaged_files_never_panic() {
    mangle("a.obj", obj::TEXT.as_bytes(), 1500);
    mangle("a.ply", ply::TEXT.as_bytes(), 1500);
    mangle("a.ply", &ply::binary(false, TRIANGLE), 1500);
    mangle("a.stl", stl::TEXT.as_bytes(), 1500);
    mangle("a.stl", &stl::binary(&[TRIANGLE; 2]), 1500);
    mangle("a.fbx", fbx::TEXT.as_bytes(), 500);
    mangle("a.glb", &gltf::glb(), 1500);
}

#[test]
fn damaged_compressed_files_never_panic() {
    for (name, rounds) in
        [("BoxMeshopt.glb", 1500), ("simple-instancing.glb", 500), ("chess-board.glb", 10)]
    {
        let Some(path) = corpus::path(&format!("gltf/models/{name}")) else { return };
        mangle(name, &std::fs::read(path).unwrap(), rounds);
    }
}

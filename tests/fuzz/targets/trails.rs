//! Trail files, whose tiles are read before their checksum counts.
#![cfg_attr(fuzzing, no_main)]

use sastrugi::Trails;

sastrugi_fuzz::fuzz_target!(|bytes: &[u8]| {
    if let Ok(trails) = Trails::from_bytes(bytes) {
        assert!(Trails::from_bytes(&trails.to_bytes()).is_ok_and(|again| again == trails));
    }
});

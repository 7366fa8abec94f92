//! Cooks that are killed, run out of disk or race, and files that are damaged.

use std::process::{Command, Stdio};

use crate::Folder;

/// Enough triangles to be cached, and to fill several pages.
fn hills(height: f32) -> String {
    const SIDE: usize = 73;
    let vertex = |at| format!("v {} {} {}\n", at % SIDE, height * (at as f32).sin(), at / SIDE);
    let face = |at| format!("f {at} {} {} {}\n", at + SIDE, at + SIDE + 1, at + 1);
    let faces = (1..SIDE * (SIDE - 1)).filter(|at| at % SIDE != 0).map(face);
    (0..SIDE * SIDE).map(vertex).chain(faces).collect()
}

#[test]
fn a_cook_that_is_killed_or_runs_out_of_room_leaves_the_old_file_whole() {
    let folder = Folder::new();
    folder.write("hills.obj", hills(0.1));
    folder.ok("cook square.obj -o model.sgeo");
    let (old, names) = (folder.read("model.sgeo"), folder.names());
    // Past the shell's limit on a file's size, a write fails or, by default, kills the process.
    let cook_within_a_limit = |first: &str| {
        let cook = folder.command("cook hills.obj -o model.sgeo");
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{first}; ulimit -c 0; ulimit -f 16; exec \"$0\" \"$@\"")]);
        shell.arg(cook.get_program()).args(cook.get_args()).current_dir(folder.path("."));
        let output = shell.output().unwrap();
        assert_eq!(folder.read("model.sgeo"), old);
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    let (status, message) = cook_within_a_limit("trap '' XFSZ");
    assert!(status == Some(1) && message.contains("model.sgeo: cannot be written"), "{message}");
    assert_eq!(folder.names(), names);
    assert_eq!(cook_within_a_limit("true").0, None);
    // Only Linux has files without a name, which vanish however a process ends.
    assert!(folder.names() == names || !cfg!(target_os = "linux"));
}

#[test]
fn two_cooks_share_a_cache() {
    let folder = Folder::new();
    folder.write("hills.obj", hills(0.2));
    // The model is cooked and cached before the missing one is noticed, so no device is needed.
    folder.write("two.toml", "models.a.path = 'hills.obj'\nmodels.b.path = 'missing.obj'\n");
    let start = |()| {
        let mut command = folder.command("render two.toml -o out.png");
        command.env("SASTRUGI_CACHE", folder.path("cache")).stderr(Stdio::piped()).spawn().unwrap()
    };
    for process in [(); 3].map(start) {
        let message = String::from_utf8(process.wait_with_output().unwrap().stderr).unwrap();
        assert!(message.contains("missing.obj") && !message.contains("warning"), "{message}");
    }
    let mut entries =
        Vec::from_iter(std::fs::read_dir(folder.path("cache/models")).unwrap().flatten());
    entries.retain(|entry| entry.path().extension() != Some("link".as_ref()));
    let [entry] = &entries[..] else { panic!("{entries:?}") };
    folder.ok("cook hills.obj -o alone.sgeo");
    assert!(std::fs::read(entry.path()).unwrap() == folder.read("alone.sgeo"));
}

#[test]
fn a_damaged_page_is_drawn_around_with_a_warning() {
    let folder = Folder::new();
    folder.write("hills.obj", hills(0.3));
    folder.ok("cook hills.obj -o hills.sgeo");
    let mut bytes = folder.read("hills.sgeo");
    *bytes.last_mut().unwrap() ^= 1;
    folder.write("hills.sgeo", bytes);
    let line = "render hills.sgeo -o out.png --size 64x36 --set aa=off --report report.json";
    assert!(folder.run(line, 0).1.contains("is damaged: its checksum is wrong"));
    assert!(folder.json("report.json")["counters"]["triangles"].as_u64() > Some(0));
    folder.fails("info hills.sgeo --verify", 1, "is damaged");
}

#[test]
fn a_message_names_the_flag_that_was_typed() {
    let folder = Folder::new();
    folder.fails("cook square.obj -o a.sgeo --max-edge=1e-7", 1, "--max-edge: square.obj");
    folder.fails("cook square.obj -o a.sgeo --grid-step 0.3", 1, "--grid-step: square.obj");
}

#[test]
fn more_instances_than_the_device_draws_are_refused_with_its_limit() {
    let (folder, engine) = (Folder::new(), sastrugi::Engine::new(&Default::default()).unwrap());
    let (limit, start) = (engine.max_instances(), "models.a.path = 'square.obj'");
    let grid = format!("[[instances]]\nmodel = 'a'\ngrid.count = [{}, 2, 1]", limit / 2 + 1);
    let area = format!("area = {{ min = [0, 0], max = [{0}, {0}] }}", limit.isqrt() + 2);
    for table in [grid, format!("[[scatter]]\nmodel = 'a'\ndensity = 1\n{area}")] {
        folder.write("many.toml", format!("{start}\n{table}"));
        folder.fails("render many.toml -o a.png", 1, "many.toml:4: ");
        folder.fails("render many.toml -o a.png", 1, &format!(" {limit}"));
    }
}

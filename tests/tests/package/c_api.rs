//! The header against the library, and `c_api.c` under AddressSanitizer.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use crate::{clean, package, pkg_config, run};

struct Function {
    name: String,
    /// The type of each parameter.
    params: Vec<String>,
    returns_status: bool,
}

fn functions() -> Vec<Function> {
    let header = std::fs::read_to_string(package("include/sastrugi.h")).unwrap();
    let code: Vec<_> =
        header.lines().map(str::trim).filter(|line| !line.starts_with(['/', '#'])).collect();
    let code = code.join(" ");
    let (_, declarations) = code.split_once("extern \"C\" {").unwrap();
    let parse = |declaration: &str| {
        let (head, list) = declaration.split_once('(')?;
        let mut depth = 0;
        let params = list.strip_suffix(')')?.split(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            letter == ',' && depth == 0
        });
        let kind = |param: &str| {
            let kind =
                param.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
            kind.replace("struct ", "").trim().to_owned()
        };
        Some(Function {
            name: head[head.rfind("sastrugi_")?..].into(),
            params: params.map(kind).collect(),
            returns_status: head.contains("SastrugiStatus"),
        })
    };
    declarations.split(';').filter_map(parse).collect()
}

/// A call of each function, which names the kinds of its arguments and leaves their values to C.
pub fn every_call() -> String {
    let (functions, mut calls) = (functions(), String::new());
    let init_of = |desc: &str| {
        let is_init =
            |it: &&Function| it.name.ends_with("_init") && it.params[0] == format!("{desc} *");
        functions.iter().find(is_init).map(|init| init.name.clone())
    };
    let header = std::fs::read_to_string(package("include/sastrugi.h")).unwrap();
    let first_field = |name: &str, field: &str| {
        let body =
            header.split_once(&format!("typedef struct {name} {{")).map_or("", |(_, rest)| rest);
        body.trim_start().starts_with(field)
    };
    for Function { name, params, .. } in functions.iter().filter(|it| it.returns_status) {
        let argument = |kind: &String| {
            let bare = kind.trim_start_matches("const ").trim_end_matches([' ', '*']);
            match (kind.matches('*').count(), init_of(bare)) {
                _ if kind.contains('(') => "NULL".into(),
                (0, _) if first_field(bare, "uint64_t id;") => format!("HANDLE({bare})"),
                (0, _) => "1".into(),
                _ if kind == "const char *" => "TEXT".into(),
                (1, Some(init)) => format!("DESC({bare}, {init})"),
                (1, None) if first_field(bare, "size_t struct_size;") => format!("INFO({bare})"),
                _ => "MEMORY".into(),
            }
        };
        let arguments: Vec<_> = params.iter().map(argument).collect();
        writeln!(calls, "CALL({name}, {});", arguments.join(", ")).unwrap();
    }
    calls
}

#[test]
#[ignore = "run by tools/dev test-package"]
fn the_header_declares_exactly_what_the_library_exports() {
    let symbols = run(Command::new("nm")
        .args(["--dynamic", "--defined-only"])
        .arg(package("lib/libsastrugi.so")));
    let exported: BTreeSet<_> =
        symbols.lines().filter_map(|line| line.rsplit(' ').next()).collect();
    let functions = functions();
    let declared: BTreeSet<_> = functions.iter().map(|function| function.name.as_str()).collect();
    assert!(declared.len() > 100);
    assert_eq!(exported.symmetric_difference(&declared).collect::<Vec<_>>(), [&""; 0]);

    let wrapper = std::fs::read_to_string(package("include/sastrugi.hpp")).unwrap();
    let unowned =
        declared.iter().filter(|name| name.ends_with("_destroy") && !wrapper.contains(**name));
    assert_eq!(unowned.collect::<Vec<_>>(), [&""; 0]);
}

#[test]
#[ignore = "run by tools/dev test-package"]
fn a_c_program_works_and_gets_errors_for_bad_calls_with_no_crash_or_leak() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::write(folder.join("every_call.inc"), every_call()).unwrap();
    sastrugi_tests::Limb::new(2).write(folder);
    run_under_sanitizer(
        folder,
        &[
            "c_api.c",
            "landscape.c",
            "game.c",
            "levels.c",
            "changing.c",
            "overlay.c",
            "variety.c",
            "animation.c",
            "bad_calls.c",
        ],
    );
}

#[test]
#[ignore = "run by tools/dev test-package"]
fn a_c_program_with_the_first_releases_header_keeps_working() {
    run_under_sanitizer(tempfile::tempdir().unwrap().path(), &["released/program.c"]);
}

fn run_under_sanitizer(folder: &Path, names: &[&str]) {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/package");
    run(Command::new("cc")
        .args(
            "-std=c99 -pedantic -Wall -Wextra -Werror -g -pthread -fsanitize=address -I. -o test"
                .split(' '),
        )
        .args(names.iter().chain(&["stay_loaded.c"]).map(|name| sources.join(name)))
        .args(pkg_config())
        .current_dir(folder));
    println!("{}", run(&mut clean(folder.join("test"), folder)));
}

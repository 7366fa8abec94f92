//! Names that users type: hints for misspelt ones, and the rules for those that go into GLSL.

use crate::{Error, Result};

/// The known name that is most like `name`.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.chars().take(64).collect::<String>().to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        // `pixel_error` is nearer to `lod.pixel_error` than its edit distance says.
        let holds = name.len() > 2 && (candidate.contains(&name) || name.contains(&candidate));
        strsim::normalized_damerau_levenshtein(&name, &candidate) + if holds { 0.3 } else { 0.0 }
    };
    known.into_iter().min_by(|a, b| likeness(b).total_cmp(&likeness(a)))
}

/// An error for a `what` called `name` that does not exist, with the nearest that does.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let name_shown = name.escape_debug();
    Error::invalid(match nearest(name, known) {
        Some(nearest) => format!("unknown {what} `{name_shown}`; the nearest is `{nearest}`"),
        None => format!("unknown {what} `{name_shown}`; there are none"),
    })
}

const MAX_IDENTIFIER_LENGTH: usize = 64;

/// GLSL's keywords and reserved words, apart from the families that [`is_type_name`] covers.
const RESERVED: &str = "active asm atomic_uint attribute bool break buffer case cast centroid \
    class coherent common const continue default demote discard do double else enum extern \
    external false filter fixed flat float for goto half highp if in inline inout input int \
    interface invariant layout long lowp mediump namespace noinline nonuniformEXT noperspective \
    out output partition patch precise precision public readonly resource restrict return sample \
    sampler samplerShadow shared short sizeof smooth static struct subroutine superp switch \
    template this true typedef uint uniform union unsigned using varying void volatile while \
    writeonly";

fn is_type_name(name: &str) -> bool {
    let sized = |family: &str, sizes: &[&str]| {
        name.split_once(family).is_some_and(|(prefix, size)| {
            ["", "i", "u", "b", "d", "h", "f", "i64", "u64"].contains(&prefix)
                && sizes.iter().any(|s| size.strip_prefix(s).is_some_and(is_type_suffix))
        })
    };
    let shapes = ["1D", "2D", "3D", "Cube", "Buffer"];
    ["vec", "mat"].iter().any(|family| sized(family, &["2", "3", "4"]))
        || ["sampler", "image", "texture"].iter().any(|family| sized(family, &shapes))
}

fn is_type_suffix(suffix: &str) -> bool {
    ["", "x2", "x3", "x4", "Array", "Shadow", "ArrayShadow", "MS", "MSArray", "Rect"]
        .contains(&suffix)
}

/// Checks that `name` can be written into GLSL as a member's name, and be nothing else there.
pub fn check_identifier(what: &str, name: &str) -> Result<()> {
    let problem = if !name.starts_with(|c: char| c.is_ascii_alphabetic())
        || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    {
        "it must be an ASCII letter followed by letters, digits and `_`"
    } else if name.len() > MAX_IDENTIFIER_LENGTH {
        "it is longer than 64 characters"
    } else if name.starts_with("gl_")
        || name.starts_with("GL_")
        || name.contains("__")
        || is_type_name(name)
        || RESERVED.split_whitespace().any(|word| word == name)
    {
        "GLSL reserves it"
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!("`{}` cannot name a {what}: {problem}", name.escape_debug())))
}

//! Just enough of GLSL's syntax to tell which declarations a hook needs.
//!
//! The text has been through the preprocessor, so it holds no comments and no macros. Errors are
//! left for the compiler to find.

use std::collections::BTreeSet;

/// A function, struct or variable at file scope.
#[derive(Debug, Default)]
pub struct Declaration<'a> {
    pub text: &'a str,
    /// Where `text` starts in the file, in bytes.
    pub start: usize,
    /// What it declares.
    pub names: Vec<&'a str>,
    pub is_function_definition: bool,
    /// The words outside its brackets and initializers: qualifiers, types and names.
    pub outer_words: Vec<&'a str>,
    /// The names that it uses, and those that follow a dot.
    pub references: BTreeSet<&'a str>,
    pub members: BTreeSet<&'a str>,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

/// Words, numbers and single marks, each with its offset. Lines of directives are left out.
pub fn tokens(text: &str) -> Vec<(usize, &str)> {
    let (bytes, mut tokens, mut start) = (text.as_bytes(), Vec::new(), 0);
    while let Some(&first) = bytes.get(start) {
        let run = |goes_on: fn(u8) -> bool| {
            bytes[start..].iter().take_while(|&&byte| goes_on(byte)).count()
        };
        let len = if first == b'#' { run(|byte| byte != b'\n') } else { run(is_word_byte).max(1) };
        if first != b'#' && !first.is_ascii_whitespace() {
            tokens.push((start, &text[start..start + len]));
        }
        start += len;
    }
    tokens
}

pub fn declarations(text: &str) -> Vec<Declaration<'_>> {
    let mut all = Vec::new();
    let mut current: Option<Declaration> = None;
    let (mut depth, mut in_initializer, mut previous) = (0usize, false, "");
    // The last outer word, which is a declared name if the right mark follows.
    let mut candidate = None;
    for (offset, token) in tokens(text) {
        let declaration =
            current.get_or_insert_with(|| Declaration { start: offset, ..Declaration::default() });
        if is_name(token) {
            if previous == "." { &mut declaration.members } else { &mut declaration.references }
                .insert(token);
        }
        if depth == 0 && !in_initializer {
            if is_name(token) {
                declaration.outer_words.push(token);
                candidate = Some(token);
            } else if matches!(token, "(" | "{" | "=" | "," | ";") {
                declaration.names.extend(candidate.take());
                declaration.is_function_definition |= token == "{" && previous == ")";
            }
        }
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            "=" | "," | ";" if depth == 0 => in_initializer = token == "=",
            _ => {}
        }
        if depth == 0 && (token == ";" || (token == "}" && declaration.is_function_definition)) {
            declaration.text = &text[declaration.start..offset + 1];
            // `precision highp float;` declares nothing.
            if declaration.outer_words.first() == Some(&"precision") {
                declaration.names.clear();
            }
            all.extend(current.take());
        }
        previous = token;
    }
    all
}

/// The declarations that `roots` need, directly or not, in the file's order.
pub fn reachable<'d, 'a>(
    all: &'d [Declaration<'a>],
    roots: &[&'a str],
) -> Vec<&'d Declaration<'a>> {
    let mut needed: BTreeSet<&str> = roots.iter().copied().collect();
    loop {
        let found: Vec<_> =
            all.iter().filter(|d| d.names.iter().any(|name| needed.contains(name))).collect();
        let known = needed.len();
        needed.extend(found.iter().flat_map(|declaration| &declaration.references));
        if needed.len() == known {
            return found;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "#extension X : enable
        precision highp float;
        struct Wave { float size; vec2 along[2]; } calm, rough;
        const float[2] SIZES = float[2](1.5e3, 2.), TAU = max(1, 2), LAST[1] = { 1. };
        float height(Wave w);
        float unused() { return TAU; }
        vec3[2] lift(Vertex v) { if (true) { return vec3(height(calm) * params.unused); } }
        float height(Wave w) { return w.size; }";

    #[test]
    fn finds_what_each_declaration_names() {
        let names: Vec<String> = declarations(TEXT).iter().map(|d| d.names.join(" ")).collect();
        assert_eq!(
            names,
            ["", "Wave calm rough", "SIZES TAU LAST", "height", "unused", "lift", "height"]
        );
    }

    #[test]
    fn a_member_does_not_reach_the_function_of_its_name() {
        let all = declarations(TEXT);
        let needed: Vec<&str> = reachable(&all, &["lift"]).iter().map(|d| d.names[0]).collect();
        assert_eq!(needed, ["Wave", "height", "lift", "height"]);
    }
}

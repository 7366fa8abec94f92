//! Colours. They are linear and run from 0 to 1, and people copy them from pickers as 0 to 255.

use glam::{Vec3, Vec4};

use super::node::Node;
use crate::Result;

/// A colour's meaning, which decides how large a value can be before it is taken for 0 to 255.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// A share of the light that is reflected.
    Reflectance,
    /// A factor on an intensity, which may well exceed 1.
    Tint,
}

/// A colour without alpha.
pub(super) fn rgb(node: Node, role: Role, warnings: &mut Vec<String>) -> Result<Vec3> {
    if let Some(numbers) = linear(node)? {
        return numbers.vec3();
    }
    refuse_text(node)?;
    Ok(as_meant(node, node.vec3()?.extend(1.0), role, warnings).truncate())
}

/// A colour whose alpha may be left out.
pub(super) fn rgba(node: Node, alpha: f32, role: Role, warnings: &mut Vec<String>) -> Result<Vec4> {
    refuse_text(node)?;
    let (is_linear, node) = linear(node)?.map_or((false, node), |numbers| (true, numbers));
    let written = match node.array_len() {
        Some(3) => node.vec3()?.extend(alpha),
        Some(4) => node.array(Node::float).map(Vec4::from_array)?,
        _ => return Err(node.must_be("an array of 3 or 4 numbers")),
    };
    Ok(if is_linear { written } else { as_meant(node, written, role, warnings) })
}

/// The numbers of `{ linear = [..] }`, which mean what they say.
fn linear(node: Node<'_>) -> Result<Option<Node<'_>>> {
    node.value.is_table().then(|| node.table(&["linear"])?.require("linear")).transpose()
}

fn linear_from_codes(codes: Vec3) -> Vec3 {
    let decode = |c: f32| if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) };
    (codes / 255.0).map(decode)
}

fn shown(color: Vec3) -> String {
    format!("[{:.3}, {:.3}, {:.3}]", color.x, color.y, color.z)
}

/// Explains a colour such as "#c81e1e".
fn refuse_text(node: Node) -> Result<()> {
    let digits = node.text().unwrap_or_default().trim_start_matches('#');
    let Some(code) = u32::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 6) else {
        return Ok(());
    };
    let [_, codes @ ..] = code.to_be_bytes().map(f32::from);
    let linear = shown(linear_from_codes(codes.into()));
    Err(node.must_be(format!("linear numbers from 0 to 1, here {linear}")))
}

fn as_meant(node: Node, written: Vec4, role: Role, warnings: &mut Vec<String>) -> Vec4 {
    let color = written.truncate();
    let least_code = match role {
        Role::Reflectance => 3.0,
        Role::Tint => 128.0,
    };
    let is_code = |value: f32| value.fract() == 0.0 && (0.0..=255.0).contains(&value);
    let (meant, outcome) =
        if color.to_array().into_iter().all(is_code) && color.max_element() >= least_code {
            let linear = linear_from_codes(color);
            let alpha = if written.w > 1.0 { written.w / 255.0 } else { written.w };
            (
                linear.extend(alpha),
                format!("it is read as sRGB from 0 to 255, which is {}", shown(linear)),
            )
        } else if color.max_element() > 1.0 && matches!(role, Role::Reflectance) {
            (written, "this one reflects more light than it gets".into())
        } else {
            return written;
        };
    let (place, key) = (node.location(), node.key.escape_debug());
    warnings.push(format!("{place}: `{key}`: colours are linear and run from 0 to 1; {outcome}"));
    meant
}

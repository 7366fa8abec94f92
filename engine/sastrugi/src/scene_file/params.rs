//! The values in `params` tables.

use glam::{Vec2, Vec4};

use super::colors::{self, Role};
use super::node::Node;
use crate::{CurveKey, Param, Result};

const FORMS: [&str; 4] = ["value", "color", "int", "curve"];

/// A parameter, and its slider's range if it has one.
pub(super) fn read(node: Node, warnings: &mut Vec<String>) -> Result<(Param, Option<[f32; 2]>)> {
    let (param, range) =
        if node.value.is_table() { table(node, warnings)? } else { (bare(node)?, None) };
    param.check(node.key).map_err(|error| node.place(error))?;
    Ok((param, range))
}

/// A whole number is a float too: `speed = 2` must not turn GLSL's `params.speed / 4` into 0.
fn bare(node: Node) -> Result<Param> {
    Ok(match node.array_len() {
        None if node.value.is_bool() => Param::Bool(node.flag()?),
        None if node.any_number().is_some() => Param::Float(node.float()?),
        Some(2) => Param::Vec2(Vec2::from_array(node.array(Node::float)?)),
        Some(3) => Param::Vec3(node.vec3()?),
        Some(4) => Param::Vec4(Vec4::from_array(node.array(Node::float)?)),
        _ => return Err(node.must_be("a number, true, false, 2 to 4 numbers or a table")),
    })
}

fn table(node: Node, warnings: &mut Vec<String>) -> Result<(Param, Option<[f32; 2]>)> {
    let table = node.table(&[&FORMS[..], &["min", "max"]].concat())?;
    let forms: Vec<_> = FORMS.iter().filter_map(|form| table.get(form)).collect();
    let [form] = forms[..] else {
        let name = node.key.escape_debug();
        return Err(node.invalid(format!("`{name}` needs exactly one of {}", FORMS.join(", "))));
    };
    let param = match form.key {
        "value" => bare(form)?,
        "color" => Param::Color(colors::rgb(form, Role::Tint, warnings)?),
        "int" => Param::Int(form.whole(i32::MIN.into(), i32::MAX.into())? as i32),
        _ => {
            let keys = form
                .items("an array of { at, color }")?
                .into_iter()
                .map(|key| curve_key(key, warnings));
            Param::Curve(keys.collect::<Result<_>>()?)
        }
    };
    if table.get("min").or(table.get("max")).is_none() {
        return Ok((param, None));
    }
    let min = table.read("min", Node::float)?.unwrap_or(0.0);
    let max = table.require("max")?;
    if max.float()? <= min {
        return Err(max.must_be(format!("above the `min` of {min}")));
    }
    Ok((param, Some([min, max.float()?])))
}

fn curve_key(node: Node, warnings: &mut Vec<String>) -> Result<CurveKey> {
    let key = node.table(&["at", "color"])?;
    Ok(CurveKey {
        at: key.require("at")?.float()?,
        color: colors::rgba(key.require("color")?, 1.0, Role::Tint, warnings)?,
    })
}

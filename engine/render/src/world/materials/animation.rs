//! Finds what can change a `surface` hook's result from one frame to the next.

use super::glsl::Declaration;
use super::params::{Block, Member};

/// Defines `SURFACE_MAY_DIFFER`, the condition that `view/gbuffer/surface_change.glsl` describes, unless it
/// never holds. `reached` is what the hook needs, and `members` are the values that this reads.
pub fn define_condition<'a>(
    reached: &[&Declaration],
    members: impl Iterator<Item = &'a Member>,
) -> String {
    let fields = [("time", "TIME_DIFFERS"), ("instance_data", "INSTANCE_DATA_DIFFERS")];
    let is_read = |name: &str| reached.iter().any(|it| it.members.contains(name));
    let fields = fields.into_iter().filter(|(name, _)| is_read(name)).map(|(_, test)| test.into());
    let values = members.filter_map(|member| {
        let test = match member.block {
            Block::Params => "PARAMS_DIFFER",
            Block::SceneParams => "SCENE_PARAMS_DIFFER",
            _ => return None,
        };
        // Nothing scrolls by a curve, which is long.
        let words = Some(member.kind.words()).filter(|&words| words <= 4)?;
        Some(format!("{test}({}, {words})", member.offset))
    });
    let tests: Vec<String> = fields.chain(values).collect();
    if tests.is_empty() {
        return String::new();
    }
    format!("#define SURFACE_MAY_DIFFER ({})\n", tests.join(" || "))
}

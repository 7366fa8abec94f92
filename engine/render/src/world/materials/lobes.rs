//! Finds which materials need more of lighting than the metallic-roughness model.

use sastrugi_scene::Material;

use super::glsl;
use super::optional::OptionalFields;

/// The members of `Surface` that switch a lobe on. The others only shape one of these.
const SWITCHES: [&str; 10] = [
    "unlit",
    "ior",
    "specular",
    "specular_color",
    "clearcoat",
    "sheen_color",
    "anisotropy",
    "iridescence",
    "translucency_color",
    "transmission",
];

/// The names that follow a dot in some GLSL, apart from those of parameters and textures.
pub fn members_named(text: &str) -> Vec<&str> {
    let tokens = glsl::tokens(text);
    let is_member = |it: &&[(usize, &str)]| {
        it[1].1 == "." && !["params", "scene_params", "textures"].contains(&it[0].1)
    };
    tokens.windows(3).filter(is_member).map(|it| it[2].1).collect()
}

/// What a material's fields and its `surface` hook may switch on.
pub struct Lobes(Vec<&'static str>);

impl Lobes {
    /// `hook` is the text of all that the hook reaches.
    pub fn of<'a>(fields: &OptionalFields, hook: impl IntoIterator<Item = &'a str>) -> Self {
        let named = Vec::from_iter(hook.into_iter().flat_map(members_named));
        let has = |key: &str| fields.keys().any(|it| it == key);
        // A texture multiplies its factor, and only these two have a factor that is not 0 by default.
        let is_textured = |key: &str| key.starts_with("specular") && has(&format!("{key}_texture"));
        let is_on = |key: &&str| has(key) || is_textured(key) || named.contains(key);
        Self(SWITCHES.into_iter().filter(is_on).collect())
    }

    /// Without preprocessing its GLSL, so a comment counts too.
    pub fn may_be_in(material: &Material) -> bool {
        let source = material.shader.as_ref().map(|shader| &*shader.source);
        Self::of(&OptionalFields::of(material), source).any()
    }

    pub fn any(&self) -> bool {
        !self.0.is_empty()
    }

    /// The macros of its shading program.
    pub fn define(&self) -> &'static str {
        match (self.any(), self.0.contains(&"anisotropy")) {
            (true, true) => "#define HAS_LOBES\n#define IS_ANISOTROPIC\n",
            (true, false) => "#define HAS_LOBES\n",
            (false, _) => "",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_switches_a_lobe_on_and_a_parameter_of_its_name_does_not() {
        let has_lobes = |hook| Lobes::of(&OptionalFields::default(), [hook]).any();
        assert!(has_lobes("top . clearcoat += 1.0;"));
        assert!(!has_lobes("float ior = params.ior * scene_params.specular; s.roughness = ior;"));
    }
}

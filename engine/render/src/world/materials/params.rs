//! Lays out the parameters and textures that hooks read, and generates the GLSL that loads them.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::LazyLock;

use sastrugi_scene::{ColorSpace, MAX_CURVE_KEYS, Material, Param, Texture};

use crate::Result;

/// White, in 2D and in 3D: what an old build reads when its texture has been taken away.
static STAND_INS: LazyLock<[Texture; 2]> = LazyLock::new(|| {
    [1, 2].map(|depth| {
        let texels = vec![u8::MAX; 4 * depth as usize];
        Texture::from_rgba8("white", [1, 1, depth], texels, ColorSpace::Linear)
            .expect("the size fits the texels")
    })
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    Float,
    Int,
    Bool,
    Vec2,
    Vec3,
    Vec4,
    Curve,
    Texture2D,
    Texture3D,
}

impl Type {
    pub fn of(param: &Param) -> Self {
        match param {
            Param::Int(_) => Self::Int,
            Param::Bool(_) => Self::Bool,
            Param::Vec2(_) => Self::Vec2,
            Param::Vec3(_) | Param::Color(_) => Self::Vec3,
            Param::Vec4(_) => Self::Vec4,
            Param::Curve(_) => Self::Curve,
            _ => Self::Float,
        }
    }

    pub fn of_texture(texture: &Texture) -> Self {
        if texture.size()[2] > 1 { Self::Texture3D } else { Self::Texture2D }
    }

    pub fn words(self) -> u32 {
        match self {
            Self::Vec2 | Self::Vec3 | Self::Vec4 => 4,
            Self::Curve => 1 + 5 * MAX_CURVE_KEYS as u32,
            _ => 1,
        }
    }

    /// Its name, and what goes before and after an address to load it.
    fn glsl(self) -> [&'static str; 3] {
        match self {
            Self::Float => ["float", "uintBitsToFloat(param_words[", "])"],
            Self::Int => ["int", "int(param_words[", "])"],
            Self::Bool => ["bool", "bool(param_words[", "])"],
            Self::Vec2 => ["vec2", "param_vector(", ").xy"],
            Self::Vec3 => ["vec3", "param_vector(", ").xyz"],
            Self::Vec4 => ["vec4", "param_vector(", ")"],
            Self::Curve => ["Curve", "Curve(", ")"],
            Self::Texture2D => ["Texture2D", "Texture2D(param_words[", "])"],
            Self::Texture3D => ["Texture3D", "Texture3D(param_words[", "])"],
        }
    }
}

/// The variable through which hooks reach a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Block {
    Params,
    Textures,
    SceneParams,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub block: Block,
    pub name: String,
    pub kind: Type,
    /// In words, from the start of the material's or the scene's values.
    pub offset: u32,
}

/// A material's parameters and textures, with no offsets yet.
pub fn members_of(material: &Material) -> impl Iterator<Item = Member> {
    let params = material.params.iter().map(|(name, param)| (Block::Params, name, Type::of(param)));
    let textures = material
        .textures
        .iter()
        .map(|(name, texture)| (Block::Textures, name, Type::of_texture(texture)));
    params.chain(textures).map(|(block, name, kind)| Member {
        block,
        name: name.clone(),
        kind,
        offset: 0,
    })
}

/// Declares `params`, `textures` and `scene_params`, and the function that fills them.
pub fn declare(members: &[Member]) -> String {
    let (mut text, mut loads) = (String::new(), String::new());
    for (block, variable) in [
        (Block::Params, "params"),
        (Block::Textures, "textures"),
        (Block::SceneParams, "scene_params"),
    ] {
        // A user's name starts with a letter, so these cannot clash. A struct may not be empty.
        text += "struct { bool _unused;";
        for Member { name, kind, offset, .. } in
            members.iter().filter(|member| member.block == block)
        {
            let [glsl_type, before, after] = kind.glsl();
            let base = if block == Block::SceneParams { "_scene" } else { "_material" };
            let _ = write!(text, " {glsl_type} {name};");
            let _ = writeln!(loads, "    {variable}.{name} = {before}{base} + {offset}u{after};");
        }
        let _ = writeln!(text, " }} {variable};");
    }
    format!("{text}void load_params(uint _material, uint _scene) {{\n{loads}}}\n")
}

/// A material's values as the `count` words in which `members` lie.
/// `index_of` puts a texture into the table.
pub fn words_of(
    material: &Material,
    (members, count): (&[Member], u32),
    mut index_of: impl FnMut(&Texture) -> Result<u32>,
) -> Result<Vec<u32>> {
    let mut words = vec![0; count as usize];
    for member in members {
        if member.block == Block::Textures {
            let texture = material.textures.get(&member.name);
            let texture = texture.filter(|texture| Type::of_texture(texture) == member.kind);
            let stand_in = &STAND_INS[usize::from(member.kind == Type::Texture3D)];
            words[member.offset as usize] = index_of(texture.unwrap_or(stand_in))?;
        } else if let Some(param) =
            material.params.get(&member.name).filter(|_| member.block == Block::Params)
        {
            pack(&mut words, member, param);
        }
    }
    Ok(words)
}

/// Writes a value at its member's place, if it still has the member's type.
pub fn pack(words: &mut [u32], member: &Member, param: &Param) {
    let floats = |values: &[f32]| values.iter().map(|value| value.to_bits()).collect::<Vec<u32>>();
    let packed = match param {
        _ if Type::of(param) != member.kind => return,
        Param::Float(value) => floats(&[*value]),
        Param::Int(value) => vec![value.cast_unsigned()],
        Param::Bool(value) => vec![(*value).into()],
        Param::Vec2(value) => floats(&value.to_array()),
        Param::Vec3(value) | Param::Color(value) => floats(&value.to_array()),
        Param::Vec4(value) => floats(&value.to_array()),
        Param::Curve(keys) => {
            let values = keys
                .iter()
                .flat_map(|key| [key.at, key.color.x, key.color.y, key.color.z, key.color.w]);
            [keys.len() as u32].into_iter().chain(values.map(f32::to_bits)).collect()
        }
        _ => return,
    };
    words[member.offset as usize..][..packed.len()].copy_from_slice(&packed);
}

/// The scene's parameters. Each name and type keeps its offset for good, so adding one compiles
/// only the hooks that read it.
#[derive(Default)]
pub struct SceneParams {
    offsets: BTreeMap<(String, Type), u32>,
    /// Those that the scene has now.
    pub members: Vec<Member>,
    pub words: Vec<u32>,
}

impl SceneParams {
    /// Takes in the values, and returns whether names or types have changed.
    pub fn update(&mut self, params: &BTreeMap<String, Param>) -> bool {
        let known = self.members.iter().map(|member| (&member.name, member.kind));
        let changed = !known.eq(params.iter().map(|(name, param)| (name, Type::of(param))));
        if changed {
            let place = |(name, param): (&String, &Param)| {
                let (kind, end) = (Type::of(param), self.words.len() as u32);
                let offset = *self.offsets.entry((name.clone(), kind)).or_insert(end);
                self.words.resize(end.max(offset + kind.words()) as usize, 0);
                Member { block: Block::SceneParams, name: name.clone(), kind, offset }
            };
            self.members = params.iter().map(place).collect();
        }
        self.members
            .iter()
            .zip(params.values())
            .for_each(|(member, param)| pack(&mut self.words, member, param));
        changed
    }
}

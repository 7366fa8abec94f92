//! The little that we read from and change in SPIR-V ourselves. Modules come from shaderc, so they are well formed.

use std::collections::HashMap;

use super::Effect;

pub(super) const HEADER_WORDS: usize = 5;

/// Opcodes, from the SPIR-V specification.
pub(super) mod op {
    pub const SOURCE_CONTINUED: u32 = 2;
    pub const SOURCE: u32 = 3;
    pub const SOURCE_EXTENSION: u32 = 4;
    pub const STRING: u32 = 7;
    pub const LINE: u32 = 8;
    pub const ENTRY_POINT: u32 = 15;
    pub const EXECUTION_MODE: u32 = 16;
    pub const CAPABILITY: u32 = 17;
    pub const TYPE_ARRAY: u32 = 28;
    pub const TYPE_RUNTIME_ARRAY: u32 = 29;
    pub const TYPE_BOOL: u32 = 20;
    pub const TYPE_RAY_QUERY: u32 = 4472;
    pub const TYPE_ACCELERATION_STRUCTURE: u32 = 5341;
    pub const TYPE_POINTER: u32 = 32;
    pub const CONSTANT: u32 = 43;
    pub const SPEC_CONSTANT: u32 = 50;
    pub const FUNCTION: u32 = 54;
    pub const FUNCTION_CALL: u32 = 57;
    pub const VARIABLE: u32 = 59;
    pub const IMAGE_TEXEL_POINTER: u32 = 60;
    pub const LOAD: u32 = 61;
    pub const STORE: u32 = 62;
    pub const COPY_MEMORY: u32 = 63;
    pub const ACCESS_CHAIN: u32 = 65;
    pub const IN_BOUNDS_ACCESS_CHAIN: u32 = 66;
    pub const DECORATE: u32 = 71;
    pub const COPY_OBJECT: u32 = 83;
    pub const IMAGE_WRITE: u32 = 99;
    pub const ATOMIC_STORE: u32 = 228;
    pub const ATOMIC_EXCHANGE: u32 = 229;
    pub const ATOMIC_XOR: u32 = 242;
    pub const NO_LINE: u32 = 317;
    pub const MODULE_PROCESSED: u32 = 330;
}

/// Decorations, from the SPIR-V specification.
pub(super) mod decoration {
    pub const BLOCK: u32 = 2;
    pub const BUFFER_BLOCK: u32 = 3;
    pub const ARRAY_STRIDE: u32 = 6;
    pub const BINDING: u32 = 33;
}

/// An instruction's opcode and operands.
pub(super) type Instruction<'a> = (u32, &'a [u32]);

pub(super) fn instructions(words: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    let mut rest = &words[HEADER_WORDS..];
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let instruction = rest.split_off(..(first >> 16) as usize)?;
        Some((first & 0xffff, instruction.get(1..)?))
    })
}

pub(super) fn push(words: &mut Vec<u32>, (opcode, operands): Instruction) {
    words.push((operands.len() as u32 + 1) << 16 | opcode);
    words.extend(operands);
}

/// Drops source text and line numbers, and keeps names.
pub(super) fn strip_source(words: &[u32]) -> Vec<u32> {
    use op::*;
    const DROPPED: [u32; 7] =
        [SOURCE_CONTINUED, SOURCE, SOURCE_EXTENSION, STRING, LINE, NO_LINE, MODULE_PROCESSED];
    let mut stripped = words[..HEADER_WORDS].to_vec();
    instructions(words)
        .filter(|(opcode, _)| !DROPPED.contains(opcode))
        .for_each(|kept| push(&mut stripped, kept));
    stripped
}

/// Sets the binding of each variable for which `number_of` its id has an answer.
pub(super) fn renumber_bindings(words: &mut [u32], number_of: impl Fn(u32) -> Option<u32>) {
    let mut end = HEADER_WORDS;
    let mut changes = Vec::new();
    for instruction in instructions(words).take_while(|(opcode, _)| *opcode != op::FUNCTION) {
        end += 1 + instruction.1.len();
        if let (op::DECORATE, &[id, decoration::BINDING, _]) = instruction {
            changes.extend(number_of(id).map(|number| (end - 1, number)));
        }
    }
    for (at, number) in changes {
        words[at] = number;
    }
}

/// The workgroup size, or ones for a stage without workgroups.
pub(super) fn workgroup_size(words: &[u32]) -> [u32; 3] {
    const LOCAL_SIZE: u32 = 17;
    let size = instructions(words).find_map(|instruction| match instruction {
        (op::EXECUTION_MODE, &[_, LOCAL_SIZE, x, y, z]) => Some([x, y, z]),
        _ => None,
    });
    size.unwrap_or([1; 3])
}

pub(super) fn uses_subgroups(words: &[u32]) -> bool {
    const GROUP_NON_UNIFORM: std::ops::RangeInclusive<u32> = 61..=68;
    let mut capabilities = instructions(words).take_while(|(opcode, _)| *opcode == op::CAPABILITY);
    capabilities.any(|(_, operands)| GROUP_NON_UNIFORM.contains(&operands[0]))
}

/// What the code does to each variable that it changes, found by following pointers and image handles.
pub(super) fn effects(words: &[u32]) -> HashMap<u32, Effect> {
    use op::*;
    let mut variable_of = HashMap::new();
    let mut effects = HashMap::new();
    for instruction in instructions(words) {
        let (targets, effect) = match instruction {
            (VARIABLE, &[_, id, ..]) => {
                variable_of.insert(id, id);
                continue;
            }
            (
                ACCESS_CHAIN | IN_BOUNDS_ACCESS_CHAIN | COPY_OBJECT | IMAGE_TEXEL_POINTER | LOAD,
                &[_, id, base, ..],
            ) => {
                variable_of.extend(variable_of.get(&base).map(|&variable| (id, variable)));
                continue;
            }
            (STORE | COPY_MEMORY | IMAGE_WRITE, operands) => (&operands[..1], Effect::Store),
            (ATOMIC_STORE, operands) => (&operands[..1], Effect::Atomic),
            (ATOMIC_EXCHANGE..=ATOMIC_XOR, operands) => (&operands[2..3], Effect::Atomic),
            // The optimizer inlines every call. Should one remain, it may do anything to its arguments.
            (FUNCTION_CALL, operands) => (&operands[3..], Effect::Store),
            _ => continue,
        };
        for &variable in targets.iter().filter_map(|target| variable_of.get(target)) {
            let most = effects.entry(variable).or_insert(effect);
            *most = effect.max(*most);
        }
    }
    effects
}

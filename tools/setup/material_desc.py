"""Prints, as plain Rust for cbindgen, what the C interface takes from the material table."""

import re
import sys
from pathlib import Path

C_FORMS = {
    "f32": "f32",
    "Vec3": "[f32; 3]",
    "Vec4": "[f32; 4]",
    "bool": "SastrugiBool",
    "AlphaMode": "SastrugiAlphaMode",
}
HEAD = """\
/// The factors of glTF's metallic-roughness model. Hooks, textures and parameters have their own calls.
#[repr(C)]
pub struct SastrugiMaterialDesc {
    pub struct_size: usize,
    /// For reports, messages and captures. Null leaves it as it is.
    pub name: *const c_char,"""
# A row starts with its comment, its key and one more word.
ROW = re.compile(r"((?:^ *///.*\n)+) *(\w+):\s*(\w+)", re.MULTILINE)


def main(table: Path) -> None:
    rows = table.read_text(encoding="utf-8").split("factors {")[1]
    factors, textures = rows.split("textures {")
    print(HEAD)
    for comment, key, rust_type in ROW.findall(factors):
        print(f"{comment}pub {key}: {C_FORMS[rust_type]},")
    print("}")
    for index, (comment, key, _) in enumerate(ROW.findall(textures)):
        name = key.removesuffix("_texture").upper()
        print(f"{comment}pub const SASTRUGI_SLOT_{name}: u32 = {index};")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

//! `KHR_materials_variants`.

use std::collections::{BTreeMap, BTreeSet};

use gltf::json::Root;
use gltf::json::mesh::Primitive;
use sastrugi_geometry::Variant;
use serde::Deserialize;

use super::document::cosmetic;
use crate::files::Files;

const EXTENSION: &str = "KHR_materials_variants";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Declared {
    variants: Vec<Named>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OfPrimitive {
    mappings: Vec<Mapping>,
}

#[derive(Deserialize)]
struct Mapping {
    material: usize,
    variants: Vec<usize>,
}

/// For an index into the model's variants, one into the file's materials.
pub type Mappings = BTreeMap<usize, usize>;

/// The model's variants, as yet without materials. A name that is empty or taken gets its number.
pub fn declared(root: &Root, files: &mut Files) -> Vec<Variant> {
    let all = root.extensions.as_ref().map(|extensions| &extensions.others);
    let Declared { variants } = cosmetic(all, EXTENSION, files).unwrap_or_default();
    let own = (!variants.is_empty()).then(Variant::default);
    let mut taken = BTreeSet::from([String::new()]);
    let named = variants.into_iter().enumerate().map(|(number, Named { mut name })| {
        while !taken.insert(name.clone()) {
            name = format!("{name} {number}").trim_start().into();
        }
        Variant { name, ..Variant::default() }
    });
    own.into_iter().chain(named).collect()
}

/// What variants put in the place of a primitive's material. The model has `count` of them.
pub fn mappings(primitive: &Primitive, count: usize, files: &mut Files) -> Mappings {
    let all = primitive.extensions.as_ref().map(|extensions| &extensions.others);
    let OfPrimitive { mappings } = cosmetic(all, EXTENSION, files).unwrap_or_default();
    let mut found = Mappings::new();
    for Mapping { material, variants } in mappings {
        for variant in variants {
            if variant < count.saturating_sub(1) {
                found.entry(variant + 1).or_insert(material);
            } else {
                files.warn(format!("{EXTENSION}: variants[{variant}] does not exist"));
            }
        }
    }
    found
}

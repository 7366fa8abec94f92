//! `[[scatter]]` and `[[grass]]`.

use glam::{DVec2, I64Vec2, Vec4};
use sastrugi_scene::names;

use super::materials::MaterialReader;
use super::node::{Node, Table};
use super::{SceneFile, changes, instances};
use crate::{Error, ErrorKind, Instance, LayerMap, Loader, Result, Scatter};

/// Where copies stand, and how each is drawn.
const SHARED_KEYS: [&str; 12] = [
    "felled",
    "changes",
    "seed",
    "area",
    "density_map",
    "layers",
    "slope",
    "slope_fade",
    "height",
    "height_fade",
    "scale",
    "align",
];
const SCATTER_KEYS: [&str; 11] = [
    "model",
    "material",
    "materials",
    "variant",
    "density",
    "jitter",
    "clearance",
    "offset",
    "data",
    "random_data",
    "wind_strength",
];

/// Those that are left when each prototype is stated by itself.
const LISTED_KEYS: [&str; 5] = ["prototypes", "density", "jitter", "clearance", "random_data"];

/// Adds them in the file's order.
pub(super) fn add_all(
    root: &Table,
    loader: &Loader,
    materials: &MaterialReader,
    file: &mut SceneFile,
) -> Result<()> {
    let mut nodes = Vec::new();
    for key in ["scatter", "grass"] {
        let items = root.read(key, |node| node.items(&format!("written as [[{key}]]")))?;
        nodes.extend(items.unwrap_or_default());
    }
    nodes.sort_by_key(|node| node.offset);
    let (mut tables, mut scatters) = (Vec::new(), Vec::new());
    for node in nodes {
        let (table, mut scatter) = match node.key {
            "scatter" => read_models(node, materials, file)?,
            _ => read_grass(node, loader, file)?,
        };
        read_rules(&table, &mut scatter, file)?;
        tables.push(table);
        scatters.push(scatter);
    }
    let room = file.scene.tables.check_scatter_room(&scatters);
    room.map_err(|(index, error)| place(&tables[index], error))?;
    for (table, scatter) in tables.iter().zip(scatters) {
        let id = file.scene.add_scatter(scatter).map_err(|error| place(table, error))?;
        file.scatters.push(id);
        for node in
            table.read("felled", |node| node.items("an array of squares"))?.unwrap_or_default()
        {
            file.scene.tables.fell_square(id, square(node)?)?;
        }
        let find =
            |node: Node, file: &SceneFile| Ok(file.scene.tables.copy_in_square(id, square(node)?));
        changes::read(table, "square", find, file)?;
    }
    Ok(())
}

fn square(node: Node) -> Result<I64Vec2> {
    node.array(|node| node.whole(-(1 << 52), 1 << 52)).map(I64Vec2::from)
}

/// An image, or several whose layers follow each other.
pub(super) fn weights(node: Node, file: &mut SceneFile) -> Result<LayerMap> {
    if !node.value.is_array() {
        return file.load_named(node, LayerMap::load_weights);
    }
    let maps = one_or_more(node)?.into_iter().map(|it| file.load_named(it, LayerMap::load_weights));
    LayerMap::stacked(&maps.collect::<Result<Vec<_>>>()?).map_err(|error| node.place(error))
}

/// Grass has no `density`, which is what a scatter's refusal names.
fn place(table: &Table, error: Error) -> Error {
    if table.node.key != "grass" || error.kind() != ErrorKind::Limit {
        return table.place(error);
    }
    let message = error.to_string().replace("`density`", "`blades_per_m2`");
    table.place(Error::new(ErrorKind::Limit, message))
}

fn one_or_more(node: Node<'_>) -> Result<Vec<Node<'_>>> {
    match node.array_len() {
        None => Ok(vec![node]),
        Some(0) => Err(node.must_be("one value or more")),
        Some(_) => node.items("an array"),
    }
}

fn read_models<'a>(
    node: Node<'a>,
    materials: &MaterialReader,
    file: &SceneFile,
) -> Result<(Table<'a>, Scatter)> {
    let is_listed = node.entries()?.iter().any(|entry| entry.key == "prototypes");
    let table = match is_listed {
        true => node.table(&[&LISTED_KEYS[..], &SHARED_KEYS].concat())?,
        false => {
            node.table(&[&SCATTER_KEYS[..], &SHARED_KEYS, &instances::SWITCH_KEYS].concat())?
        }
    };
    let material = table.read("material", |node| materials.find(node))?;
    let offset = table.read("offset", super::tracks::position)?.unwrap_or_default();
    let vec4 = |node: Node| node.array(Node::float).map(Vec4::from);
    let data = table.read("data", vec4)?.unwrap_or_default();
    let prototype = |reference: Node| {
        let (name, known) = (reference.text()?, file.models.keys().map(String::as_str));
        let model = file.models.get(name).ok_or_else(|| names::unknown("model", name, known));
        let mut instance = Instance::new(*model.map_err(|error| reference.place(error))?);
        instance.material = material.map(|found| file.materials[found.key][0]);
        super::slot_materials::read(&table, &mut instance, file)?;
        (instance.transform.position, instance.data) = (offset, data);
        Ok(instance)
    };
    let prototypes = one_or_more(table.require(if is_listed { "prototypes" } else { "model" })?)?;
    let prototypes = prototypes
        .into_iter()
        .map(|node| if is_listed { changes::read_prototype(node, file) } else { prototype(node) });
    let density = table.require("density")?.float()?;
    let mut scatter = Scatter::new(prototypes.collect::<Result<_>>()?, density);
    scatter.jitter = table.read("jitter", Node::float)?.unwrap_or(scatter.jitter);
    scatter.clearance = table.read("clearance", Node::float)?.unwrap_or_default();
    scatter.random_data = table.read("random_data", vec4)?.unwrap_or_default();
    Ok((table, scatter))
}

#[cfg(feature = "cook")]
fn read_grass<'a>(
    node: Node<'a>,
    loader: &Loader,
    file: &mut SceneFile,
) -> Result<(Table<'a>, Scatter)> {
    let keys = ["blade_height", "blade_width", "blades_per_m2", "color", "tip_color", "sway"];
    let table = node.table(&[&keys[..], &SHARED_KEYS, &instances::SWITCH_KEYS].concat())?;
    let mut grass = crate::Grass::default();
    let mut reflectance =
        |node| super::colors::rgb(node, super::colors::Role::Reflectance, &mut file.warnings);
    for &entry in &table.entries {
        match entry.key {
            "blade_height" => grass.blade_height = entry.float()?,
            "blade_width" => grass.blade_width = entry.float()?,
            "blades_per_m2" => grass.blades_per_m2 = entry.float()?,
            "color" => grass.color = reflectance(entry)?,
            "tip_color" => grass.tip_color = reflectance(entry)?,
            "sway" => grass.sway = entry.array(Node::float)?.into(),
            "cull_distance" => grass.cull_distance = entry.distance()?,
            "seed" => grass.seed = seed(entry)?,
            _ => {}
        }
    }
    let scatter =
        grass.scatter_with(loader, &mut file.scene).map_err(|error| table.place(error))?;
    Ok((table, scatter))
}

#[cfg(not(feature = "cook"))]
fn read_grass<'a>(node: Node<'a>, _: &Loader, _: &mut SceneFile) -> Result<(Table<'a>, Scatter)> {
    Err(node.unavailable())
}

pub(super) fn area(node: Node) -> Result<[DVec2; 2]> {
    let corners = node.table(&["min", "max"])?;
    let corner = |key| corners.require(key)?.array(Node::number).map(DVec2::from);
    Ok([corner("min")?, corner("max")?])
}

fn seed(node: Node) -> Result<u32> {
    node.whole(0, u32::MAX.into()).map(|seed| seed as u32)
}

fn read_rules(table: &Table, scatter: &mut Scatter, file: &mut SceneFile) -> Result<()> {
    // A saved scatter may be waiting for the terrain that its program sets.
    let needs_ground = table.get("prototypes").is_none();
    scatter.prototypes.iter_mut().try_for_each(|copy| instances::read_switches(table, copy))?;
    for &entry in &table.entries {
        match entry.key {
            "seed" => scatter.seed = seed(entry)?,
            "area" => scatter.area = Some(area(entry)?),
            "density_map" if entry.value.is_table() => {
                let types = entry.table(&["types"])?.require("types")?;
                scatter.density_map = Some(file.load_named(types, LayerMap::load_types)?);
            }
            "density_map" => scatter.density_map = Some(weights(entry, file)?),
            "layers" => {
                if needs_ground
                    && file.scene.tables.ground().is_none_or(|ground| ground.layers.is_none())
                {
                    return Err(
                        entry.invalid("`layers` needs a [terrain] with `types` or `weights`")
                    );
                }
                let layers = one_or_more(entry)?.into_iter().map(|it| Ok(it.whole(0, 255)? as u32));
                scatter.layers = layers.collect::<Result<_>>()?;
            }
            "slope" => scatter.slope = entry.array(Node::float)?,
            "slope_fade" => scatter.slope_fade = entry.float()?,
            "height" => scatter.height = entry.array(Node::distance)?,
            "height_fade" => scatter.height_fade = entry.float()?,
            "scale" if entry.value.is_array() => scatter.scale = entry.array(Node::float)?,
            "scale" => scatter.scale = [entry.float()?; 2],
            "align" => scatter.align = entry.float()?,
            _ => {}
        }
    }
    if needs_ground && scatter.area.is_none() && file.scene.tables.ground().is_none() {
        let what = table.node.key;
        return Err(table.node.invalid(format!("`{what}` needs an `area`, or a [terrain]")));
    }
    Ok(())
}

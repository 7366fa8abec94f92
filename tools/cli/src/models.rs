//! `cook` and `info`.

use sastrugi::internal::extension;
use sastrugi::{CookOptions, Error, Loader, Model, ModelInfo, Result, WindBake};
use serde_json::json;

use crate::args::{Cook, Info};
use crate::{output, terminal};

/// The checksums of a `.sgeo` up to this size take a few milliseconds, so `info` always tests them.
const MAX_CHECKED_BYTES: u64 = 16 << 20;

pub fn cook(args: &Cook, wind: Option<WindBake>, loader: Loader) -> Result<()> {
    output::check([&args.output], std::slice::from_ref(&args.model))?;
    if let Some(threads) = args.threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into());
        pool.build_global().map_err(|cause| Error::invalid(cause).at("--threads"))?;
    }
    let mut options = CookOptions::default();
    (options.preserve_area, options.wind) = (args.preserve_area, wind);
    (options.lock_borders, options.z_up) = (args.lock_borders, args.z_up);
    options.grid_step = args.grid_step;
    options.max_edge = args.max_edge.map(|metres| metres as f32);
    if let Some(sets) = &args.exact_uv_sets {
        options.exact_uv_sets = [0, 1, 2, 3].map(|set| sets.contains(&set));
    }
    let model = loader.with_cache_dir(None).model(&args.model, &options)?;
    let info = model.info();
    terminal::warn(&info.warnings);
    model.save(&args.output)?;
    terminal::print(&as_text(&info))
}

pub fn info(args: &Info, loader: &Loader) -> Result<()> {
    let path = &args.model;
    let info = if args.verify || extension(path) != "sgeo" {
        loader.model_info(path)?
    } else {
        let model = Model::load(path)?;
        if path.metadata().is_ok_and(|file| file.len() <= MAX_CHECKED_BYTES) {
            let checked = model.read_meshes()?.check_sums();
            checked.map_err(|cause| Error::invalid(cause).at(path.display()))?;
        }
        model.info()
    };
    terminal::warn(&info.warnings);
    terminal::print(&if args.json { as_json(&info) } else { as_text(&info) })
}

fn cooked_counts(info: &ModelInfo) -> impl Iterator<Item = (&'static str, u64)> {
    [("clusters", info.clusters), ("levels", info.levels), ("root_triangles", info.root_triangles)]
        .into_iter()
        .filter_map(|(name, count)| Some((name, count?)))
}

fn as_json(info: &ModelInfo) -> String {
    let mut object = json!({
        "triangles": info.triangles,
        "bounds": info.bounds.map(|corner| corner.to_array()),
        "meshes": info.meshes,
        "materials": info.materials,
        "variants": info.variants,
        "animations": Vec::from_iter(info.clips.iter().map(|it| json!({ "name": it.name, "seconds": it.seconds }))),
        "joints": info.joints,
        "morph_targets": info.morph_targets,
        "lights": info.lights,
        "warnings": info.warnings,
    });
    cooked_counts(info).for_each(|(name, count)| object[name] = count.into());
    format!("{object:#}\n")
}

pub fn as_text(info: &ModelInfo) -> String {
    let [min, max] = info.bounds;
    let decimals = (4.0 - (max - min).max_element().log10()).clamp(0.0, 9.0) as usize;
    let list =
        |names: &[String]| Vec::from_iter(names.iter().map(|it| format!("{it:?}"))).join(", ");
    let mut rows = vec![
        ("triangles", info.triangles.to_string()),
        ("bounds", format!("{min:.decimals$} to {max:.decimals$}")),
        ("meshes", info.meshes.to_string()),
        ("materials", list(&info.materials)),
        ("lights", info.lights.to_string()),
    ];
    rows.extend((!info.variants.is_empty()).then(|| ("variants", list(&info.variants))));
    let clips =
        Vec::from_iter(info.clips.iter().map(|it| format!("{:?} ({:.2} s)", it.name, it.seconds)));
    rows.extend((!clips.is_empty()).then(|| ("animations", clips.join(", "))));
    let counts = [("joints", info.joints), ("morph_targets", info.morph_targets.len())];
    rows.extend(
        counts.into_iter().filter(|it| it.1 > 0).map(|(name, count)| (name, count.to_string())),
    );
    rows.extend(cooked_counts(info).map(|(name, count)| (name, count.to_string())));
    rows.iter().map(|(name, value)| format!("{name:16}{value}\n")).collect()
}

//! `build`.

use std::path::PathBuf;

use clap::Args;
use sastrugi::building::{Prop, Zone};
use sastrugi::internal::{extension, write_atomically, zone_to_glb};
use sastrugi::{Loader, Result};
use serde_json::{Value, json};

use crate::args::ending_in;
use crate::{output, terminal};

#[derive(Args)]
pub struct Build {
    /// A zone file (.toml)
    zone: PathBuf,
    /// A list of the props (.json), or their models, instanced (.glb)
    #[arg(short, long, value_name = "FILE", value_parser = ending_in(&["json", "glb"]))]
    output: PathBuf,
}

pub fn build(args: &Build, loader: &Loader) -> Result<()> {
    output::check([&args.output], std::slice::from_ref(&args.zone))?;
    let zone = Zone::load(&args.zone)?;
    terminal::warn(zone.warnings());
    let mut inputs = zone.files().to_vec();
    inputs.extend(zone.pieces().iter().filter_map(|piece| piece.model.clone()));
    let bytes = if extension(&args.output) == "glb" {
        let exported = zone_to_glb(loader, &zone)?;
        terminal::warn(&exported.warnings);
        inputs.extend(exported.files);
        exported.bytes
    } else {
        let props: Vec<_> =
            zone.props().iter().map(|p| format!("\n  {}", as_json(&zone, p))).collect();
        format!("{{\"version\":1,\"props\":[{}\n]}}\n", props.join(",")).into_bytes()
    };
    output::check([&args.output], &inputs)?;
    write_atomically(&args.output, &bytes)
}

fn as_json(zone: &Zone, prop: &Prop) -> Value {
    let piece = &zone.pieces()[prop.piece];
    let mut object =
        json!({ "piece": piece.name, "cell": prop.cell.to_array(), "turns": prop.turns });
    if !piece.is_tile {
        let (transform, [min, max]) = (zone.transform(prop), zone.prop_bounds(prop));
        // Subtracting corners and narrowing to `f32` both leave noise in the last digits.
        let tidy = |value: f64| format!("{value:.6e}").parse().unwrap_or(value);
        object["position"] = json!(transform.position.to_array());
        object["size"] = json!((max - min).to_array().map(tidy));
        object["scale"] = json!(transform.scale.as_dvec3().to_array().map(tidy));
    }
    object
}

//! OpenEXR, with any channels in any part.

use std::io::Cursor;

use exr::block::reader::ChunksReader;
use exr::meta::attribute::{EnvironmentMap, SampleType};
use exr::meta::header::Header;
use half::f16;

use crate::{Image, Purpose, Result, Samples, damaged, invalid, primaries};

const NAME: &str = "OpenEXR";
/// What renderers call the layer with the finished picture.
const FINISHED: [&str; 5] = ["combined", "beauty", "rgb", "color", "composite"];

/// Channels of one part that make a picture together.
struct Choice {
    part: usize,
    layer: String,
    /// Indices into the part's channels: grey or RGB, and perhaps alpha.
    channels: Vec<usize>,
}

pub fn read(bytes: &[u8], purpose: Purpose) -> Result<Image> {
    let failed = |cause| damaged(NAME, cause);
    let reader = exr::block::read(Cursor::new(bytes), false).map_err(failed)?;
    for header in reader.headers() {
        let sizes = [header.layer_size, header.shared_attributes.display_window.size];
        sizes.iter().try_for_each(|size| purpose.admit([size.0 as u32, size.1 as u32, 1], 16))?;
    }
    let (choice, warning) = choose(reader.headers(), purpose)?;
    let header = reader.headers()[choice.part].clone();
    let (data, display) = (header.data_window(), header.shared_attributes.display_window);
    // With a crop or overscan, the data window differs from the display window. Colours use the display
    // window, and heights the data window.
    let shown =
        if purpose == Purpose::Heights || data.size == display.size { data } else { display };
    let shift = [data.position.0 - shown.position.0, data.position.1 - shown.position.1];
    let (width, height, count) = (shown.size.0, shown.size.1, choice.channels.len());

    let mut samples = vec![0.0; width * height * count];
    let mut row = Vec::new();
    let wanted = reader.filter_chunks(false, |_, tile, block| {
        block.layer == choice.part && tile.is_largest_resolution_level()
    });
    let decompressed = wanted.map_err(failed)?.decompress_sequential(false, |_, block| {
        for line in block.lines(&header.channels) {
            let place = line.location;
            let slot = choice.channels.iter().position(|&channel| channel == place.channel);
            let y =
                (place.position.1).checked_add_signed(shift[1] as isize).filter(|&y| y < height);
            let Some((slot, y)) = slot.zip(y) else { continue };
            decode_row(line.value, header.channels.list[place.channel].sample_type, &mut row);
            let first = place.position.0 as isize + shift[0] as isize;
            let texels = samples[y * width * count..][..width * count].chunks_exact_mut(count);
            let values = row.iter().skip((-first).max(0) as usize);
            texels.skip(first.max(0) as usize).zip(values).for_each(|(to, &it)| to[slot] = it);
        }
        Ok(())
    });
    decompressed.map_err(failed)?;

    if let Some(own) = header.shared_attributes.chromaticities
        && purpose == Purpose::Color
        && count >= 3
    {
        let own = [own.red, own.green, own.blue, own.white].map(|point| [point.0, point.1]);
        primaries::convert(&mut samples, count, own);
    }
    let mut image = Image::new([width as u32, height as u32, 1], count, Samples::F32(samples));
    image.warnings.extend(warning);
    if header.own_attributes.environment_map == Some(EnvironmentMap::Cube) {
        image.warnings.push("its cube map is read as a flat picture of six faces".into());
    }
    Ok(image)
}

/// A decompressed block is in this machine's byte order.
fn decode_row(bytes: &[u8], kind: SampleType, row: &mut Vec<f32>) {
    row.clear();
    let words = bytes.as_chunks().0.iter().copied();
    match kind {
        SampleType::F16 => {
            row.extend(bytes.as_chunks().0.iter().map(|&it| f16::from_ne_bytes(it).to_f32()));
        }
        SampleType::F32 => row.extend(words.map(f32::from_ne_bytes)),
        SampleType::U32 => row.extend(words.map(|it| u32::from_ne_bytes(it) as f32)),
    }
}

/// The best picture in the file, and a warning if that was a guess.
fn choose(headers: &[Header], purpose: Purpose) -> Result<(Choice, Option<String>)> {
    let mut choices = Vec::new();
    let mut all_names = Vec::new();
    for (part, header) in headers.iter().enumerate().filter(|(_, header)| !header.deep) {
        let names: Vec<String> =
            header.channels.list.iter().map(|it| it.name.to_string()).collect();
        let split: Vec<_> =
            names.iter().map(|it| it.rsplit_once('.').unwrap_or(("", it))).collect();
        let part_name = header.own_attributes.layer_name.as_ref().map(ToString::to_string);
        let mut layers = std::collections::BTreeMap::<&str, Vec<_>>::new();
        for (index, &(layer, name)) in split.iter().enumerate() {
            layers.entry(layer).or_default().push((index, name));
        }
        for (layer, own) in layers {
            let layer = if layer.is_empty() { part_name.as_deref().unwrap_or("") } else { layer };
            let channels = picture_in(&own, purpose);
            choices.extend(channels.map(|channels| Choice { part, layer: layer.into(), channels }));
        }
        all_names.extend(names);
    }
    let is_finished = |choice: &Choice| {
        let layer = choice.layer.to_lowercase();
        let words = if purpose == Purpose::Heights { &["height"][..] } else { &FINISHED };
        layer.is_empty() || words.iter().any(|word| layer.contains(word))
    };
    let rank = |it: &Choice| (!is_finished(it), it.channels.len() < 3, !it.layer.is_empty());
    let count = choices.len();
    let Some(best) = choices.into_iter().min_by_key(rank) else {
        all_names.truncate(20);
        let wanted = match purpose {
            _ if all_names.is_empty() => return invalid("it holds only deep data; flatten it"),
            Purpose::Heights => "name the heights' one height, Y, R or Z",
            _ => "a picture has R, G and B, or Y",
        };
        return invalid(format!("it has the channels {all_names:?}; {wanted}"));
    };
    let is_guess = count > 1 && !is_finished(&best);
    let warning = is_guess.then(|| format!("of its {count} layers, {:?} is read", best.layer));
    Ok((best, warning))
}

/// Among a layer's channels, each with its index and its name without the layer's.
fn picture_in(own: &[(usize, &str)], purpose: Purpose) -> Option<Vec<usize>> {
    let named = |names: &[&str]| {
        let find = |name: &&str| own.iter().find(|(_, it)| it.eq_ignore_ascii_case(name));
        names.iter().find_map(find).map(|&(index, _)| index)
    };
    if let [(only, _)] = own {
        return Some(vec![*only]);
    }
    let rgb = [["R", "red"], ["G", "green"], ["B", "blue"]].iter().map(|names| named(names));
    let xyz = ["X", "Y", "Z"].iter().map(|&name| named(&[name]));
    let mut channels = match purpose {
        Purpose::Heights => vec![named(&["height", "Y", "R", "Z"])?],
        _ => (rgb.collect::<Option<_>>().or(xyz.collect()))
            .or_else(|| named(&["Y", "R"]).map(|grey| vec![grey]))?,
    };
    channels.extend(named(&["A", "alpha"]));
    Some(channels)
}

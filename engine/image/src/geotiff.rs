//! What GeoTIFF's tags, and GDAL's, say about a grid of heights.

use ::tiff::tags::Tag;

use crate::tiff::Tiff;

const GDAL_METADATA: Tag = Tag::Unknown(42_112);
/// Keys of the GeoTIFF directory.
const MODEL_TYPE: u16 = 1024;
const PROJECTION: u16 = 3072;
const LINEAR_UNITS: u16 = 3076;
const VERTICAL_SYSTEM: u16 = 4096;
const VERTICAL_UNITS: u16 = 4099;
/// Their values.
const GEOGRAPHIC: u16 = 2;
const WEB_MERCATOR: u16 = 3857;
const NAVD88_IN_US_FEET: u16 = 6360;
const FOOT: f64 = 0.3048;
const US_SURVEY_FOOT: f64 = 1200.0 / 3937.0;
/// WGS 84.
const EQUATOR_RADIUS_M: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 0.006_694_38;

/// How a surveyed grid's samples stand for the ground.
#[derive(Clone, Debug, PartialEq)]
pub struct Survey {
    /// Metres from one column to the next, and from one row to the next.
    pub spacing_m: Option<[f64; 2]>,
    /// Whether the first row is the southernmost.
    pub is_south_first: bool,
    /// A sample times this, plus `offset_m`, is its height in metres.
    pub unit_m: f64,
    /// The height of a sample of 0.
    pub offset_m: f64,
    /// The sample that stands for no height.
    pub no_data: Option<f64>,
}

impl Default for Survey {
    fn default() -> Self {
        Self { spacing_m: None, is_south_first: false, unit_m: 1.0, offset_m: 0.0, no_data: None }
    }
}

impl Survey {
    /// The metres that so many degrees of longitude and of latitude span at `latitude`.
    pub fn metres_of_degrees(degrees: [f64; 2], latitude: f64) -> [f64; 2] {
        let (sin, cos) = latitude.to_radians().sin_cos();
        let flattening = 1.0 - ECCENTRICITY_SQUARED * sin * sin;
        let radius = EQUATOR_RADIUS_M / flattening.sqrt();
        let radii = [radius * cos, radius * (1.0 - ECCENTRICITY_SQUARED) / flattening];
        [0, 1].map(|axis| degrees[axis].to_radians() * radii[axis])
    }
}

/// By EPSG's code.
fn metres_of_unit(code: u16) -> f64 {
    match code {
        9002 => FOOT,
        9003 => US_SURVEY_FOOT,
        9036 => 1000.0,
        _ => 1.0,
    }
}

pub fn read(tiff: &mut Tiff, rows: u32) -> Survey {
    let mut numbers = |tag| tiff.get_tag_f64_vec(tag).unwrap_or_default();
    let [scale, tie, matrix] =
        [Tag::ModelPixelScaleTag, Tag::ModelTiepointTag, Tag::ModelTransformationTag]
            .map(&mut numbers);
    let keys = tiff.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap_or_default();
    // A GeoKey entry has four numbers: its ID, the tag that holds its value, a count, and the value
    // itself if that tag is 0.
    let key =
        |key: u16| keys.as_chunks::<4>().0.iter().find(|it| it[..2] == [key, 0]).map(|it| it[3]);
    let mut text = |tag| tiff.get_tag_ascii_string(tag).unwrap_or_default();
    let (no_data, metadata) = (text(Tag::GdalNodata), text(GDAL_METADATA));
    let item = |role: &str| {
        let (_, rest) = metadata.split_once(&format!("role=\"{role}\""))?;
        Some(rest.split(['>', '<']).nth(1)?.trim().to_lowercase())
    };
    let number = |role: &str| item(role)?.parse().ok().filter(|it: &f64| it.is_finite());

    // The steps between columns and between rows, the way south, and the first row's northing.
    let grid = match (&scale[..], &tie[..], &matrix[..]) {
        (&[x, y, ..], &[_, row, _, _, north, ..], _) => Some(([x, y], y, north + row * y)),
        (&[x, y, ..], ..) => Some(([x, y], y, 0.0)),
        (_, _, &[xx, xy, _, _, yx, yy, _, north, ..]) => {
            Some(([xx.hypot(yx), xy.hypot(yy)], -yy, north))
        }
        _ => None,
    };
    let spacing_m = grid.map(|(steps, south, north)| {
        let (steps, middle) = (steps.map(f64::abs), north - south * f64::from(rows) / 2.0);
        if key(MODEL_TYPE) == Some(GEOGRAPHIC) {
            return Survey::metres_of_degrees(steps, middle);
        }
        let metres = match key(PROJECTION) {
            // Web Mercator's units are metres only at the equator.
            Some(WEB_MERCATOR) => (middle / EQUATOR_RADIUS_M).cosh().recip(),
            _ => key(LINEAR_UNITS).map_or(1.0, metres_of_unit),
        };
        steps.map(|step| step * metres)
    });
    let vertical_m = match (key(VERTICAL_UNITS), item("unittype").as_deref()) {
        (Some(code), _) => metres_of_unit(code),
        (_, Some("ft" | "foot" | "feet")) => FOOT,
        (_, Some("us survey foot" | "ftus" | "us-ft")) => US_SURVEY_FOOT,
        (_, Some("cm")) => 0.01,
        (_, Some("m" | "metre" | "meter" | "metres" | "meters")) => 1.0,
        _ if key(VERTICAL_SYSTEM) == Some(NAVD88_IN_US_FEET) => US_SURVEY_FOOT,
        // If horizontal distances are in feet, assume that heights are too.
        _ => key(LINEAR_UNITS).map_or(1.0, metres_of_unit).min(1.0),
    };
    Survey {
        spacing_m: spacing_m
            .filter(|steps| steps.iter().all(|step| step.is_normal() && *step > 0.0)),
        is_south_first: grid.is_some_and(|(_, south, _)| south < 0.0),
        unit_m: number("scale").unwrap_or(1.0) * vertical_m,
        offset_m: number("offset").unwrap_or(0.0) * vertical_m,
        no_data: no_data.trim().parse().ok(),
    }
}

//! Esri's ASCII grids.

use sastrugi_image::Survey;

use super::{Grid, checked_size};
use crate::Read;
use crate::text::{self, Words};

/// The format names no unit. No survey has cells of under a centimetre, so those are degrees.
const MAX_DEGREES: f64 = 0.01;

pub fn read(bytes: Vec<u8>) -> Read<Grid> {
    let text = text::unmarked(bytes);
    let all = text::lines(&text).flat_map(|(line, text)| Words(text).map(move |word| (line, word)));
    let mut words = all.peekable();
    let number = |(line, word)| text::number(word).map_err(|cause| format!("line {line}: {cause}"));
    let mut header = Vec::new();
    while let Some((line, key)) =
        words.next_if(|(_, it)| it[0].is_ascii_alphabetic() && text::number(it).is_err())
    {
        header.push((key, number(words.next().unwrap_or((line, b"")))?));
    }
    let find = |name: &str| {
        header.iter().find(|it| it.0.eq_ignore_ascii_case(name.as_bytes())).map(|it| it.1)
    };
    let count = |name: &str| {
        let count = find(name).filter(|&count| count >= 1.0 && count.fract() == 0.0);
        count.map(|count| count as usize).ok_or(format!("this is no ASCII grid: it lacks {name}"))
    };
    let (columns, rows) = (count("ncols")?, count("nrows")?);
    let size = checked_size(columns, rows)?;
    let values =
        words.map(|word| number(word).map(|value| value as f32)).collect::<Read<Vec<_>>>()?;
    if values.len() != columns * rows {
        return Err(format!("the header promises {columns}x{rows} samples, not {}", values.len()));
    }
    let steps = find("dx").zip(find("dy")).or(find("cellsize").map(|step| (step, step)));
    let steps = steps.filter(|&(x, y)| x.min(y) > 0.0 && (x + y).is_finite());
    let south = find("yllcorner").or(find("yllcenter")).unwrap_or(0.0);
    let spacing_m = steps.map(|(x, y)| match south + y * rows as f64 / 2.0 {
        middle if y < MAX_DEGREES && middle.abs() < 90.0 => {
            Survey::metres_of_degrees([x, y], middle)
        }
        _ => [x, y],
    });
    Ok(Grid {
        size,
        values,
        is_whole: false,
        survey: Survey { spacing_m, no_data: find("nodata_value"), ..Survey::default() },
    })
}

use super::*;

const SIZE: [usize; 3] = [48, 32, 40];

struct Baked(Vec<[u8; 4]>);

impl Baked {
    fn of(channels: &str) -> Self {
        let text = format!("size = {SIZE:?}\nchannels = [{channels}]");
        let texture = bake(&text, Path::new("noise.toml")).unwrap();
        Self(texture.data().levels[0].as_chunks().0.to_vec())
    }

    /// The value one step along an axis from a texel, less that at the texel.
    fn step(&self, channel: usize, from: [usize; 3], axis: usize, by: usize) -> f64 {
        let at = |[x, y, z]: [usize; 3]| self.0[(z * SIZE[1] + y) * SIZE[0] + x][channel];
        let mut to = from;
        to[axis] = (to[axis] + by) % SIZE[axis];
        f64::from(at(to)) - f64::from(at(from))
    }

    fn red(&self) -> impl Iterator<Item = i32> {
        self.0.iter().map(|texel| texel[0].into())
    }
}

fn texels() -> impl Iterator<Item = [usize; 3]> {
    let [width, height, depth] = SIZE;
    (0..width * height * depth).map(move |i| [i % width, i / width % height, i / width / height])
}

#[test]
fn every_kind_tiles_without_a_seam() {
    for kind in ["perlin", "fractal", "worley", "perlin-worley", "curl"] {
        let baked =
            Baked::of(&format!("{{ type = '{kind}', frequency = [3, 2, 5], octaves = 2 }}"));
        assert!(baked.red().max().unwrap() - baked.red().min().unwrap() > 100, "{kind}");
        for axis in 0..3 {
            // How much each plane of texels differs from the next. The last meets the first.
            let mut steps = vec![0.0; SIZE[axis]];
            texels().for_each(|at| steps[at[axis]] += baked.step(0, at, axis, 1).abs());
            let seam = steps.pop().unwrap();
            let most = steps.into_iter().fold(0.0, f64::max);
            assert!(seam < 1.2 * most, "{kind} along {axis}: {seam} against {most}");
        }
    }
}

#[test]
fn curl_has_no_divergence_but_that_of_rounding() {
    let baked = Baked::of("{ type = 'curl', frequency = 3, octaves = 2 }");
    let slopes = |at| {
        let across =
            |axis| baked.step(axis, at, axis, 1) - baked.step(axis, at, axis, SIZE[axis] - 1);
        [0, 1, 2].map(|axis| across(axis) * SIZE[axis] as f64)
    };
    let divergence = texels().map(|at| slopes(at).iter().sum::<f64>().abs()).fold(0.0, f64::max);
    let steepest = texels().map(|at| slopes(at)[0].abs()).fold(0.0, f64::max);
    assert!(divergence <= SIZE.iter().sum::<usize>() as f64, "{divergence}");
    assert!(steepest > 20.0 * divergence, "{steepest} against {divergence}");
}

#[test]
fn layers_combine_as_the_recipe_says() {
    let with = |more: &str| Baked::of(&format!("{{ type = 'worley', normalize = false {more} }}"));
    let layered = |how: &str| with(&format!(", layers = [{{ type = 'perlin', {how} }}]"));
    let (base, layer) = (with(""), layered("combine = 'mix'"));
    let check = |baked: Baked, expected: fn(i32, i32) -> i32| {
        let wanted = base.red().zip(layer.red()).map(|(a, b)| expected(a, b).clamp(0, 255));
        assert!(baked.red().zip(wanted).all(|(got, wanted)| (got - wanted).abs() <= 2));
    };
    check(layered("weight = 0.5"), |a, b| a + b / 2);
    check(layered("combine = 'subtract'"), |a, b| a - b);
    check(layered("combine = 'multiply'"), |a, b| a * b / 255);
    check(layered("combine = 'min'"), i32::min);
    check(layered("combine = 'max'"), i32::max);
    check(with(", invert = true"), |a, _| 255 - a);
    let second = with(", distance = 'second-nearest'");
    assert!(second.red().zip(base.red()).all(|(second, first)| second >= first));
    assert!(second.red().sum::<i32>() > base.red().sum::<i32>() * 5 / 4);
}

#[test]
fn mistakes_name_their_line() {
    for (text, cause) in [
        ("[[channels]]\ntype = 'worly'", ":2: `type` must be one of"),
        ("[[channels]]\ntype = 'perlin'\noctave = 2", ":3: unknown key `octave`; the nearest is"),
        ("[[channels]]\ntype = 'perlin'\nfrequency = 2.5", ":3: `frequency` must be a whole"),
        ("[[channels]]\ntype = 'perlin'\noctaves = 8", ":3: the last octave has 512 cells"),
        ("channels = [{ type = 'curl' },\n{ type = 'curl' }]", ":2: a texture has four channels"),
        ("size = 4096", ":1: `size` must be a whole number from 2 to 256"),
        ("version = 2", ":1: this recipe has version 2"),
        ("", "needs the key `channels`"),
    ] {
        let message = bake(text, Path::new("noise.toml")).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

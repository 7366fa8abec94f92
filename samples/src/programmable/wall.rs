//! A wall whose pieces wobble when they are hit.
//!
//! All share one material with an offset, but only the pieces in motion evaluate it. The rest are
//! drawn by the fixed-function bin, as the `evaluate-offset` view shows.

use sastrugi::glam::{Quat, Vec2, Vec3, Vec4, vec2, vec3, vec4};
use sastrugi::{Instance, InstanceId, MaterialId, Mesh, Param, Pick, Result, Scene};
use sastrugi_viewer::{Behavior, egui};

use super::exhibits::Yard;
use crate::content::ground::Footprint;
use crate::content::noise::Fractal;
use crate::content::rock::smoothstep;
use crate::content::{self, hooks, shapes, with_slider};

const COLUMNS: usize = 10;
const ROWS: usize = 12;
const PIECE: Vec3 = vec3(0.42, 0.22, 0.3);
/// A hit moves the pieces within this many metres.
const HIT_RADIUS: f32 = 0.65;
/// The seconds between hits that come by themselves.
const HIT_INTERVAL: f64 = 0.9;
/// The end of the `duration` slider: no hit is felt for longer.
const MAX_DURATION: f32 = 5.0;

struct Piece {
    id: InstanceId,
    /// On the face of the wall, in metres from its lower left corner.
    place: Vec2,
    tint: f32,
}

#[derive(Clone, Copy)]
struct Hit {
    time: f64,
    place: Vec2,
}

pub struct Wall {
    pieces: Vec<Piece>,
    material: MaterialId,
    hits_itself: bool,
    clicks: Vec<Hit>,
    moving: usize,
}

/// A roughly dressed block of stone, with the vertex colours that `stone.glsl` reads.
pub fn hewn_block(seed: u64, size: Vec3, cells: i32) -> Mesh {
    let relief = Fractal::new(seed, 4.0, 4);
    let mut mesh = shapes::block("block", size, 0.03, cells, |at| 0.012 * relief.at(at));
    let color = |at: &Vec3| {
        let to_joint = (size / 2.0 - at.abs()).truncate().min_element();
        vec4(0.45 + 0.55 * smoothstep(0.0, 0.035, to_joint).max(at.y.signum() * 0.6), 0.0, 0.0, 1.0)
    };
    mesh.colors = mesh.positions.iter().map(color).collect();
    mesh
}

impl Wall {
    pub fn build(yard: &mut Yard) -> Result<Self> {
        let stone =
            content::stone("wall", hooks!("../content/stone.glsl", "wall.glsl"), &yard.noise)
                .with_param("warm", Param::Color(vec3(0.5, 0.36, 0.22)))
                .with_param("lichen", 0.25);
        let stone = with_slider(stone, "duration", 1.6, [0.1, MAX_DURATION]);
        let mut stone = with_slider(stone, "frequency", 14.0, [1.0, 40.0]);
        stone.max_offset = 0.45;
        let material = yard.scene.add_material(stone)?;
        let models = (0..3).map(|seed| yard.model(hewn_block(seed, PIECE, 32), &[]));
        let models = models.collect::<Result<Vec<_>>>()?;

        let (corner, rotation) = (vec3(0.7, 0.0, -1.2), Quat::from_rotation_y(-0.55));
        let mut random = fastrand::Rng::with_seed(8);
        let mut pieces = Vec::new();
        for (row, column) in (0..ROWS).flat_map(|row| (0..COLUMNS).map(move |column| (row, column)))
        {
            let place = vec2(column as f32 + (row % 2) as f32 / 2.0, row as f32 + 0.4);
            let place = place * PIECE.truncate();
            let position = corner + rotation * place.extend(0.03 * random.f32());
            let mut piece = Instance::new(models[random.usize(..3)]).with_material(material);
            (piece.transform.position, piece.transform.rotation) = (position.as_dvec3(), rotation);
            let tint = random.f32();
            (piece.evaluate_offset, piece.data) = (false, Vec4::Z * tint);
            pieces.push(Piece { id: yard.scene.add_instance(piece)?, place, tint });
            if row == 0 {
                let center = vec2(position.x, position.z);
                yard.footprints.push(Footprint { center, radius: 0.35 });
            }
        }
        Ok(Self { pieces, material, hits_itself: true, clicks: Vec::new(), moving: 0 })
    }

    /// The hits of the last `duration` seconds.
    fn hits(&self, time: f64, duration: f64) -> Vec<Hit> {
        let nth = |n: i64| {
            let piece = fastrand::Rng::with_seed(n as u64).usize(2 * COLUMNS..self.pieces.len());
            // Early by a quarter swing, so that the picture at time 0 shows one at its height.
            Hit { time: n as f64 * HIT_INTERVAL - 0.1, place: self.pieces[piece].place }
        };
        let [first, last] =
            [time - duration, time + 0.1].map(|t| (t / HIT_INTERVAL).floor() as i64);
        let own = (first..=last).filter(|_| self.hits_itself).map(nth);
        let hits = own.chain(self.clicks.iter().copied());
        hits.filter(|hit| (0.0..duration).contains(&(time - hit.time))).collect()
    }
}

impl Behavior for Wall {
    fn update(&mut self, scene: &mut Scene, time: f64) -> Result<()> {
        let duration = match scene.material(self.material).and_then(|m| m.params.get("duration")) {
            Some(Param::Float(seconds)) => seconds.min(MAX_DURATION),
            _ => MAX_DURATION,
        };
        let hits = self.hits(time, duration.into());
        let mut data = Vec::new();
        self.moving = 0;
        for piece in &self.pieces {
            let near = hits.iter().filter(|hit| hit.place.distance(piece.place) < HIT_RADIUS);
            let hit = near.max_by(|a, b| a.time.total_cmp(&b.time));
            let wanted = hit.map_or(Vec4::Z * piece.tint, |hit| {
                let strength = 1.0 - 0.7 * hit.place.distance(piece.place) / HIT_RADIUS;
                vec4(hit.time as f32, strength, piece.tint, 0.0)
            });
            self.moving += usize::from(hit.is_some());
            if scene.instance(piece.id).is_some_and(|instance| instance.data != wanted) {
                data.push((piece.id, wanted));
                scene.edit_instance(piece.id, |piece| piece.evaluate_offset = hit.is_some())?;
            }
        }
        scene.set_instance_data(&data)
    }

    fn panel(&mut self, ui: &mut egui::Ui, _: &mut Scene, _: f64) -> Result<()> {
        ui.label("Click the wall to hit it.");
        ui.checkbox(&mut self.hits_itself, "Hit it at random too");
        ui.label(format!("{} of {} pieces evaluate their offset", self.moving, self.pieces.len()));
        Ok(())
    }

    fn keys(&self) -> &[(&str, &str)] {
        &[("Click the wall", "Hit it")]
    }

    fn click(&mut self, pick: Pick, _: &mut Scene, time: f64) -> Result<()> {
        self.clicks.retain(|hit| time - hit.time < MAX_DURATION.into());
        let piece = self.pieces.iter().find(|piece| piece.id == pick.instance);
        self.clicks.extend(piece.map(|piece| Hit { time, place: piece.place }));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use sastrugi::Loader;

    use super::*;

    fn moving(wall: &mut Wall, scene: &mut Scene, time: f64) -> Vec<(InstanceId, Vec4)> {
        wall.update(scene, time).unwrap();
        let moving = scene.instances().filter(|(_, piece)| piece.evaluate_offset);
        moving.map(|(id, piece)| (id, piece.data)).collect()
    }

    #[test]
    fn few_pieces_pay_for_the_offset_and_time_alone_says_which() {
        let (mut scene, loader) = (Scene::new(), Loader::new().with_cache_dir(None));
        let mut yard = Yard::new(&mut scene, &loader, content::noise::volume().unwrap());
        let mut wall = Wall::build(&mut yard).unwrap();
        let first = moving(&mut wall, &mut scene, 0.0);
        assert!((1..COLUMNS * ROWS / 3).contains(&first.len()), "{}", first.len());
        assert_ne!(moving(&mut wall, &mut scene, 7.0), first);
        assert_eq!(moving(&mut wall, &mut scene, 0.0), first);

        wall.hits_itself = false;
        wall.clicks.push(Hit { time: 1.0, place: wall.pieces[55].place });
        assert!(moving(&mut wall, &mut scene, 1.5).iter().any(|(id, _)| *id == wall.pieces[55].id));
        assert_eq!(moving(&mut wall, &mut scene, 3.0), []);
    }
}

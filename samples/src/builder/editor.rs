//! The pointer, the keys and the panel.

use sastrugi::building::{Hit, PropChanges, Stroke, Zone, ZoneInstances};
use sastrugi::glam::{DVec3, IVec3, Quat, Vec3};
use sastrugi::{Instance, InstanceId, Result, Scene, Transform};
use sastrugi_viewer::egui::{self, Key, PointerButton};
use sastrugi_viewer::{Behavior, Pointer};

use super::kit::{Kit, WOBBLE_RADIUS, WOBBLE_SECONDS};

/// Half the size of the box around the camera in which nothing is built.
const PLAYER: DVec3 = DVec3::new(0.4, 0.9, 0.4);

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    /// An index into the zone's categories.
    Build(usize),
    Remove,
    Hit,
}

#[derive(Clone, Copy)]
enum Action {
    Undo,
    Redo,
    Generate,
    Clear,
    Save,
    Load,
}

const ACTIONS: [(Action, &str, Key); 6] = [
    (Action::Undo, "Undo", Key::Z),
    (Action::Redo, "Redo", Key::Y),
    (Action::Generate, "Random town", Key::G),
    (Action::Clear, "Clear", Key::X),
    (Action::Save, "Save", Key::K),
    (Action::Load, "Load", Key::L),
];

pub struct Editor {
    zone: Zone,
    instances: ZoneInstances,
    kit: Kit,
    highlight: InstanceId,
    tool: Tool,
    stroke: Option<Stroke>,
    /// The instances that evaluate their offset, each with the time at which it was hit.
    wobbling: Vec<(InstanceId, f64)>,
    towns: u64,
    path: String,
    status: String,
}

impl Editor {
    pub fn new(zone: Zone, kit: Kit, scene: &mut Scene) -> Result<Self> {
        let mut highlight = Instance::new(kit.highlight);
        (highlight.visible, highlight.casts_shadow, highlight.evaluate_offset) =
            (false, false, false);
        Ok(Self {
            instances: kit.show(&zone, scene)?,
            zone,
            kit,
            highlight: scene.add_instance(highlight)?,
            tool: Tool::Build(0),
            stroke: None,
            wobbling: Vec::new(),
            towns: 0,
            path: "builder-zone.toml".into(),
            status: String::new(),
        })
    }

    /// In the order of their number keys.
    fn tools(&self) -> Vec<(Tool, String)> {
        let names = self.zone.categories().iter().map(|category| category.name.clone());
        let others = [(Tool::Remove, "remove".into()), (Tool::Hit, "hit".into())];
        (0..).map(Tool::Build).zip(names).chain(others).collect()
    }

    fn act(&mut self, action: Action, scene: &mut Scene) -> Result<()> {
        let (size, zone) = (self.zone.size(), &mut self.zone);
        let changes = match action {
            Action::Undo => zone.undo().unwrap_or_default(),
            Action::Redo => zone.redo().unwrap_or_default(),
            Action::Clear => zone.clear(IVec3::ZERO, size)?,
            Action::Generate => {
                self.towns += 1;
                zone.generate(IVec3::ZERO, size, self.towns)?
            }
            Action::Save => {
                zone.save(&self.path)?;
                self.status = format!("Saved {}", self.path);
                return Ok(());
            }
            Action::Load => {
                let zone = super::zone_loader().load(&self.path)?;
                let shown = self.kit.show(&zone, scene)?;
                std::mem::replace(&mut self.instances, shown).remove(scene);
                (self.zone, self.tool, self.stroke) = (zone, Tool::Hit, None);
                self.tool = self.tools()[0].0;
                self.status = format!("Loaded {}", self.path);
                return Ok(());
            }
        };
        self.apply(&changes, scene)
    }

    fn apply(&mut self, changes: &PropChanges, scene: &mut Scene) -> Result<()> {
        if !changes.is_empty() {
            self.status =
                format!("{} pieces came, {} went", changes.spawn.len(), changes.despawn.len());
        }
        self.instances.apply(&self.zone, scene, changes)
    }

    /// Only the pieces near a hit pay for their material's offset, and only while they move.
    fn wobble(&mut self, center: DVec3, scene: &mut Scene, time: f64) -> Result<()> {
        for (_, id) in self.instances.iter() {
            let Some([min, max]) = scene.instance_bounds(id) else { continue };
            if center.clamp(min, max).distance(center) < WOBBLE_RADIUS.into() {
                let data = center.as_vec3().extend(0.0);
                scene.edit_instance(id, |piece| {
                    (piece.evaluate_offset, piece.data) = (true, data)
                })?;
                self.wobbling.retain(|&(other, _)| other != id);
                self.wobbling.push((id, time));
            }
        }
        Ok(())
    }

    fn show_face(&self, hit: Option<Hit>, scene: &mut Scene) -> Result<()> {
        let Some(old) = scene.instance(self.highlight) else { return Ok(()) };
        let mut new = old.clone();
        new.visible = hit.is_some();
        if let Some(hit) = hit {
            let [min, max] = self.zone.cell_bounds(hit.cell);
            let rotation = Quat::from_rotation_arc(Vec3::Z, hit.normal.as_vec3());
            let scale = (rotation.inverse() * (max - min).as_vec3()).abs();
            new.transform = Transform { position: min.midpoint(max), rotation, scale };
        }
        if new == *old { Ok(()) } else { scene.edit_instance(self.highlight, |old| *old = new) }
    }
}

impl Behavior for Editor {
    /// The hook gets each hit's age and reads no clock, so the viewer can rest when nothing moves.
    fn update(&mut self, scene: &mut Scene, time: f64) -> Result<()> {
        for (id, hit) in std::mem::take(&mut self.wobbling) {
            let Some(piece) = scene.instance(id) else { continue };
            let age = (time - hit) as f32;
            let moves = (0.0..WOBBLE_SECONDS).contains(&age);
            if piece.data.w != age {
                scene.edit_instance(id, |piece| {
                    (piece.evaluate_offset, piece.data.w) = (moves, age)
                })?;
            }
            self.wobbling.extend(moves.then_some((id, hit)));
        }
        Ok(())
    }

    fn pointer(&mut self, pointer: &Pointer, scene: &mut Scene, time: f64) -> Result<bool> {
        let hit = self.zone.raycast(pointer.origin, pointer.direction);
        let is_press = pointer.pressed == Some(PointerButton::Primary) && !pointer.modifiers.alt;
        let pressed = hit.filter(|_| is_press);
        if let Some(hit) = pressed {
            self.stroke = match self.tool {
                _ if pointer.modifiers.shift => Some(Stroke::removing(&hit)),
                Tool::Remove => Some(Stroke::removing(&hit)),
                Tool::Build(index) => {
                    Some(Stroke::placing(&hit, &self.zone.categories()[index].name))
                }
                Tool::Hit => None,
            };
        } else if !pointer.primary {
            self.stroke = None;
        }

        let mut struck = pressed.map(|hit| hit.position);
        if let Some(stroke) = &mut self.stroke {
            let eye = scene.camera().position;
            let player = [eye - PLAYER, eye + PLAYER];
            let changes = self.zone.drag(stroke, pointer.origin, pointer.direction, &[player])?;
            self.apply(&changes, scene)?;
            struck = struck.or(hit.filter(|_| !changes.is_empty()).map(|hit| hit.position));
        }
        struck.map_or(Ok(()), |center| self.wobble(center, scene, time))?;
        self.show_face(hit.filter(|_| self.stroke.is_none()), scene)?;
        Ok(pressed.is_some())
    }

    fn key(&mut self, key: Key, scene: &mut Scene, _: f64) -> Result<()> {
        let number = key.name().parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        if let Some(&(tool, _)) = self.tools().get(number.unwrap_or(usize::MAX)) {
            self.tool = tool;
        }
        ACTIONS.iter().filter(|row| row.2 == key).try_for_each(|row| self.act(row.0, scene))
    }

    fn keys(&self) -> &[(&str, &str)] {
        &[
            ("Click or drag", "Use the tool; with Shift, remove; with Alt, move the camera"),
            ("1 to 5", "Brick, stone, park, remove, hit"),
            ("Z, Y", "Undo, redo"),
            ("G, X", "A random town, an empty one"),
            ("K, L", "Save, load"),
        ]
    }

    fn panel(&mut self, ui: &mut egui::Ui, scene: &mut Scene, _: f64) -> Result<()> {
        ui.label("Click or drag to build. Shift removes, and Alt moves the camera.");
        ui.horizontal_wrapped(|ui| {
            for (number, (tool, name)) in (1..).zip(self.tools()) {
                ui.selectable_value(&mut self.tool, tool, format!("{number} {name}"));
            }
        });
        let clicked = ui.horizontal_wrapped(|ui| {
            ACTIONS.map(|(action, label, _)| ui.button(label).clicked().then_some(action))
        });
        ui.text_edit_singleline(&mut self.path);
        ui.label(&self.status);
        clicked.inner.into_iter().flatten().try_for_each(|action| self.act(action, scene))
    }
}

#[cfg(test)]
mod tests {
    use sastrugi::glam::{dvec3, ivec3};

    use super::*;

    #[test]
    fn a_click_builds_and_only_nearby_pieces_wobble_for_a_while() {
        let mut scene = Scene::new();
        let zone =
            super::super::zone_loader().load_text(include_str!("town.toml"), "town").unwrap();
        let kit = Kit::of_triangles(&mut scene);
        let mut editor = Editor::new(zone, kit, &mut scene).unwrap();
        let moving = |scene: &Scene| scene.instances().filter(|(_, i)| i.evaluate_offset).count();
        let before = scene.instances().count();
        // The kit has every piece.
        assert_eq!((before, moving(&scene)), (editor.zone.props().len() + 1, 0));

        let mut pointer = Pointer::default();
        (pointer.origin, pointer.direction) = (dvec3(-25.0, 50.0, 25.0), DVec3::NEG_Y);
        assert!(!editor.pointer(&pointer, &mut scene, 0.0).unwrap());
        let highlight = scene.instance(editor.highlight).unwrap();
        assert!(highlight.visible && highlight.transform.position == dvec3(-25.5, -1.5, 25.5));

        (pointer.primary, pointer.pressed) = (true, Some(PointerButton::Primary));
        assert!(editor.pointer(&pointer, &mut scene, 1.0).unwrap());
        assert_eq!(editor.zone.voxel(ivec3(0, 0, 17)).unwrap().name, "brick");
        assert!((4..before / 10).contains(&moving(&scene)), "{}", moving(&scene));
        editor.update(&mut scene, 1.5).unwrap();
        assert!(scene.instances().all(|(_, i)| i.evaluate_offset == (i.data.w == 0.5)));
        editor.update(&mut scene, 1.0 + f64::from(WOBBLE_SECONDS) + 0.01).unwrap();
        assert_eq!(moving(&scene), 0);

        editor.key(Key::Z, &mut scene, 3.0).unwrap();
        assert_eq!(scene.instances().count(), before);
    }
}

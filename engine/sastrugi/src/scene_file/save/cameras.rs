//! `[camera]`, `[[views]]`, and all `keys`.

use glam::{DVec3, DVec4, Vec3};

use super::text::{Fields, Raw, Value};
use super::{Saver, setting};
use crate::animation::{CameraTracks, Owner, PropertyTrack, Rotation, Track};
use crate::scene_file::properties::{self, Form};
use crate::{Camera, Projection, ViewId, ViewTarget};

/// How far ahead a camera's target lies if nothing says, in metres.
const USUAL_DISTANCE: f64 = 10.0;

impl Value for Rotation {
    fn text(&self) -> String {
        match self {
            Self::Angles(degrees) => degrees.text(),
            Self::Quaternion(quaternion) => quaternion.to_array().text(),
        }
    }
}

/// The keys of several tracks.
#[derive(Default)]
pub(super) struct Keys {
    all: Vec<(f64, &'static str, Raw)>,
    pub is_smooth: bool,
}

impl Keys {
    /// Returns whether the track has any: one value alone is constant.
    pub fn add<T: Value>(
        &mut self,
        name: &'static str,
        keys: impl ExactSizeIterator<Item = (f64, T)>,
    ) -> bool {
        let has_keys = keys.len() > 1;
        self.all
            .extend(keys.filter(|_| has_keys).map(|(time, value)| (time, name, Raw(value.text()))));
        has_keys
    }

    pub fn put(mut self, fields: &mut Fields) {
        // Stable, since two keys of one time make a jump.
        self.all.sort_by(|a, b| a.0.total_cmp(&b.0));
        let tables = self.all.chunk_by(|a, b| a.0 == b.0 && a.1 != b.1).map(|keys| {
            let mut table = Fields::of("time", keys[0].0);
            keys.iter().for_each(|(_, name, value)| table.put(name, value));
            table
        });
        fields.put_list("keys", tables);
        fields.put_some(
            "interpolation",
            (self.is_smooth && !self.all.is_empty()).then_some("smooth"),
        );
    }
}

fn texts<T: Copy>(track: &Track<T>, text: impl Fn(T) -> String) -> Vec<(f64, Raw)> {
    track.keys.iter().map(|&(time, value)| (time, Raw(text(value)))).collect()
}

fn keyed(tracks: &CameraTracks) -> Fields {
    let (mut fields, mut keys) = (Fields::default(), Keys::default());
    keys.is_smooth = tracks.position.is_smooth || tracks.zoom.is_smooth;
    let mut add = |name, keys_of: Vec<(f64, Raw)>| {
        if !keys.add(name, keys_of.iter().cloned()) {
            fields.put(name, &keys_of[0].1);
        }
    };
    add("position", texts(&tracks.position, |it| it.text()));
    add("target", texts(&tracks.target, |it| it.text()));
    add("up", texts(&tracks.up, |it| it.text()));
    add(
        if tracks.orthographic { "ortho_height" } else { "fov_y" },
        texts(&tracks.zoom, |it| it.text()),
    );
    fields.put_unless("near", tracks.near, Camera::default().near);
    keys.put(&mut fields);
    fields
}

/// `target` is kept if the camera still looks at it, and otherwise only its distance is.
fn still(camera: &Camera, target: Option<DVec3>) -> Fields {
    let looks = |target: DVec3, up: Vec3| {
        let found = Camera::look_at(camera.position, target, up).rotation;
        target != camera.position
            && [found, -found].iter().any(|it| it.abs_diff_eq(camera.rotation, 2e-7))
    };
    let (rotation, up) = (camera.rotation.as_dquat().normalize(), camera.rotation * Vec3::Y);
    let distance = target.map(|it| it.distance(camera.position)).filter(|&it| it > 1e-3);
    let ahead = camera.position + rotation * DVec3::NEG_Z * distance.unwrap_or(USUAL_DISTANCE);
    let target = target.filter(|&it| looks(it, up)).unwrap_or(ahead);
    let mut fields = Fields::of("position", camera.position);
    fields.put("target", target);
    fields.put_some("up", (!looks(target, Vec3::Y)).then_some(up));
    match camera.projection {
        Projection::Perspective { fov_y } => fields.put("fov_y", fov_y),
        Projection::Orthographic { height } => fields.put("ortho_height", height),
        _ => fields.put("clip_from_view", camera.clip_from_view([1; 2]).to_cols_array()),
    }
    fields.put("near", camera.near);
    fields
}

impl Saver<'_> {
    /// Adds the keys that the sun, the sky, a light or fog still follows.
    pub(super) fn put_property_keys(&self, owner: Owner, fields: &mut Fields) {
        let mut keys = Keys::default();
        let own = self.scene.animation.properties.iter().filter(|tracks| tracks.owner == owner);
        for (name, track) in own.flat_map(|tracks| tracks.followed(self.scene)) {
            let form = properties::fields(owner).iter().find(|it| it.0 == name).map(|it| it.1);
            let numbers = |value: DVec4| match form {
                Some(Form::Number) => value.x.text(),
                Some(Form::Cone) => [value.x, value.y].text(),
                _ => value.truncate().text(),
            };
            let (texts, is_smooth) = match track {
                PropertyTrack::Numbers(track) => (texts(track, numbers), track.is_smooth),
                PropertyTrack::Direction(track) => {
                    (texts(track, |it| it.0.text()), track.is_smooth)
                }
                PropertyTrack::Rotation(track) => (texts(track, |it| it.text()), track.is_smooth),
            };
            keys.is_smooth |= is_smooth;
            keys.add(name, texts.into_iter());
        }
        keys.put(fields);
    }

    /// `target` is what the main camera was aimed at.
    pub(super) fn write_cameras(&self, target: Option<DVec3>, out: &mut String) {
        let (scene, main) = (self.scene, self.scene.tables.main_view());
        let camera = |view: Option<ViewId>, camera: &Camera| {
            let tracks = scene.animation.cameras.get(&view);
            tracks.map_or_else(|| still(camera, target.filter(|_| view == main)), keyed)
        };
        if main.is_none() {
            camera(None, &scene.camera()).write("[camera]", out);
        }
        for (id, view) in scene.views() {
            let mut fields = match view.target {
                ViewTarget::Viewport(viewport) => Fields::of("viewport", viewport),
                ViewTarget::Image(size) => Fields::of("size", size),
                other => unreachable!("{other:?} has no key"),
            };
            fields.put_some("view", view.debug_view.map(|it| it.name()));
            let mut settings = Fields::default();
            view.settings.iter().for_each(|(key, value)| settings.put(key, setting(value)));
            fields.put_table("settings", settings);
            fields.write("[[views]]", out);
            camera(Some(id), &view.camera).write("[views.camera]", out);
        }
    }
}

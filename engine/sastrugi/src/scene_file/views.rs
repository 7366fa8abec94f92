//! `[[views]]`.

use super::node::{Node, Table};
use super::{SceneFile, camera, read_setting};
use crate::{Camera, Result, View, ViewId};

/// Adds the views. Returns each one's `camera`, which may name a model that is still to be added.
pub(super) fn read<'a>(root: &Table<'a>, file: &mut SceneFile) -> Result<Vec<(ViewId, Node<'a>)>> {
    let items = root.read("views", |node| node.items("written as [[views]]"))?.unwrap_or_default();
    let cameras = items.into_iter().map(|node| read_one(node, file)).collect::<Result<Vec<_>>>()?;
    if let Some(camera) = root.get("camera").filter(|_| file.scene.tables.main_view().is_some()) {
        return Err(camera.invalid(
            "views with a `viewport` take the place of `[camera]`; make that one of `[[views]]`",
        ));
    }
    file.views = cameras.iter().map(|&(id, _)| id).collect();
    Ok(cameras)
}

fn read_one<'a>(node: Node<'a>, file: &mut SceneFile) -> Result<(ViewId, Node<'a>)> {
    let table = node.table(&["viewport", "size", "camera", "settings", "view"])?;
    let viewport = table.read("viewport", |node| node.array(Node::float))?;
    let size =
        table.read("size", |node| node.array(|side| Ok(side.whole(1, u16::MAX.into())? as u32)))?;
    let mut view = match (viewport, size) {
        (Some(_), Some(_)) => {
            return Err(node.invalid("a view has a `viewport` or a `size`, not both"));
        }
        (_, Some(size)) => View::in_image(Camera::default(), size),
        _ => View::in_viewport(Camera::default(), viewport.unwrap_or([0.0, 0.0, 1.0, 1.0])),
    };
    view.debug_view =
        table.read("view", |node| node.text()?.parse().map_err(|error| node.place(error)))?;
    for entry in table.entries_of("settings")? {
        read_setting(entry, entry.key, &mut |key, value| {
            crate::Settings::default().set(key, value)?;
            view.settings.insert(key.into(), value.into());
            Ok(())
        })?;
    }
    let id = file.scene.add_view(view).map_err(|error| table.place(error))?;
    let camera = table.require("camera")?;
    camera::read(camera, Some(id), file)?;
    Ok((id, camera))
}

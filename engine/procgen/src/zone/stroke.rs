//! Building or removing for as long as a button is held.

use glam::{DVec3, IVec3};

use super::voxels::EMPTY;
use super::{EditError, Hit, PropChanges, Zone};

/// A held button. It keeps to the plane of the face that it began on, so that what it builds does
/// not grow towards the camera, and what it removes does not become a shaft. Give it to
/// [`Zone::drag`] with the pointer's ray, from the press on.
#[derive(Clone, Debug)]
pub struct Stroke {
    hit: Hit,
    /// `None` removes.
    category: Option<String>,
    /// The cell that it came to last, and whether it began on a surface-only voxel.
    last: Option<(IVec3, bool)>,
    /// The history's revision after its last edit.
    revision: Option<u64>,
}

impl Stroke {
    /// Places voxels against this face and beside it.
    pub fn placing(hit: &Hit, category: &str) -> Self {
        Self { category: Some(category.into()), ..Self::removing(hit) }
    }

    /// Removes what [`Zone::remove`] would, and what lies beside it. Begun on a surface-only voxel,
    /// it leaves solid ones alone.
    pub fn removing(hit: &Hit) -> Self {
        Self { hit: *hit, category: None, last: None, revision: None }
    }
}

impl Zone {
    /// Carries a stroke on in a line, to where a ray meets its plane. Cells that [`Self::place`]
    /// would refuse are skipped. A whole stroke is one step of undo.
    pub fn drag(
        &mut self,
        stroke: &mut Stroke,
        origin: DVec3,
        direction: DVec3,
        players: &[[DVec3; 2]],
    ) -> Result<PropChanges, EditError> {
        let voxel = stroke.category.as_ref().map_or(Ok(EMPTY), |name| self.design.voxel(name))?;
        let Hit { cell, normal, position, .. } = stroke.hit;
        let (from, began_on_surface) = stroke.last.unwrap_or_else(|| {
            let first = if voxel == EMPTY { self.removed_by(&stroke.hit) } else { cell + normal };
            (first, self.voxels.is_surface(first))
        });

        let axis = normal.abs().max_position();
        let distance = (position[axis] - origin[axis]) / direction[axis];
        let point = (origin + direction * distance - self.origin()) / self.cell_size();
        let mut to = from;
        if distance > 0.0 && point.is_finite() {
            to = point.floor().as_ivec3().clamp(IVec3::NEG_ONE, self.size());
            to[axis] = from[axis];
        }
        stroke.last = Some((to, began_on_surface));

        let admits = |&cell: &IVec3| match voxel {
            EMPTY => !began_on_surface || self.voxels.is_surface(cell),
            _ => self.check_room(cell, voxel, players).is_ok(),
        };
        let fills: Vec<_> = line(from, to).filter(admits).map(|cell| (cell, cell, voxel)).collect();
        let before = self.history.revision;
        let changes = self.edit(fills, &[])?;
        if self.history.revision != before {
            if stroke.revision == Some(before) {
                self.history.join();
            }
            stroke.revision = Some(self.history.revision);
        }
        Ok(changes)
    }
}

/// The cells from one to another, each sharing a face with the one before.
fn line(from: IVec3, to: IVec3) -> impl Iterator<Item = IVec3> {
    let length = (to - from).abs().as_dvec3();
    std::iter::successors(Some(from), move |&cell| {
        // Step along the axis that lags most.
        let axis = (((cell - from).abs().as_dvec3() + 0.5) / length).min_position();
        (cell != to).then(|| cell + IVec3::AXES[axis] * (to - from).signum())
    })
}

//! What is drawn of an instance, given those that it follows.

use std::borrow::Cow;

use crate::{Instance, InstanceId, Scene};

/// What hidden ancestors switch off in an instance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Hiding {
    from_camera: bool,
    from_lights: bool,
    from_field: bool,
}

impl Hiding {
    /// What an instance adds for its descendants.
    pub fn by(instance: &Instance) -> Self {
        let from_camera = !instance.visible;
        Self {
            from_camera,
            from_lights: from_camera && !instance.casts_shadow,
            from_field: from_camera && !instance.in_distance_field,
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            from_camera: self.from_camera || other.from_camera,
            from_lights: self.from_lights || other.from_lights,
            from_field: self.from_field || other.from_field,
        }
    }
}

impl Scene {
    /// Whether it and all that it follows are `visible`.
    #[inline]
    pub fn is_shown(&self, id: InstanceId) -> bool {
        self.instance(id).is_some_and(|it| it.visible) && !self.parents.hiding(id).from_camera
    }

    /// An instance as a frame takes it. `None` also for one that its nodes draw.
    #[inline]
    pub fn drawn_instance(&self, id: InstanceId) -> Option<Cow<'_, Instance>> {
        let (instance, hiding) = (self.instance(id)?, self.parents.hiding(id));
        if self.splits.is_split(id) {
            return None;
        }
        let mut drawn = Cow::Borrowed(instance);
        if hiding.from_camera {
            let drawn = drawn.to_mut();
            drawn.visible = false;
            drawn.casts_shadow &= !hiding.from_lights;
            drawn.in_distance_field &= !hiding.from_field;
        }
        Some(drawn)
    }

    /// Brings an instance's lights and descendants up to date, after its flags or its parent changed.
    pub(crate) fn pass_on_hiding(&mut self, top: InstanceId) {
        let mut open = vec![top];
        while let Some(id) = open.pop() {
            let hiding = self.parent(id).and_then(|parent| {
                Some(self.parents.hiding(parent).and(Hiding::by(self.instance(parent)?)))
            });
            let has_changed = self.parents.set_hiding(id, hiding.unwrap_or_default());
            if has_changed {
                let _ = self.instances.edit(id);
            }
            self.lamps.show(id, self.is_shown(id));
            if has_changed || id == top {
                open.extend(self.children(id));
            }
        }
    }
}

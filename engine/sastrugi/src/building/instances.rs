//! A zone's props as instances in a scene.

use std::collections::HashMap;

use super::{Piece, Prop, PropChanges, Zone};
use crate::{CookOptions, Error, Instance, InstanceId, Loader, Model, ModelId};
use crate::{Result, Scene, Transform};

/// The instances that show one zone in one scene.
#[derive(Debug)]
pub struct ZoneInstances {
    /// For each of the zone's pieces.
    templates: Vec<Option<Instance>>,
    ids: HashMap<Prop, Vec<InstanceId>>,
}

impl ZoneInstances {
    /// Adds an instance for each of a zone's props. `template` is asked once for each piece what
    /// its instances are like, but for their transform. A piece with `None` is not drawn.
    pub fn new(
        zone: &Zone,
        scene: &mut Scene,
        mut template: impl FnMut(&Piece, &mut Scene) -> Result<Option<Instance>>,
    ) -> Result<Self> {
        let templates = zone.pieces().iter().map(|piece| template(piece, scene));
        let mut instances =
            Self { templates: templates.collect::<Result<_>>()?, ids: HashMap::new() };
        instances.spawn(zone, scene, &zone.props())?;
        Ok(instances)
    }

    /// Follows an edit of the zone. If it fails, the scene is as it was.
    pub fn apply(&mut self, zone: &Zone, scene: &mut Scene, changes: &PropChanges) -> Result<()> {
        self.spawn(zone, scene, &changes.spawn)?;
        self.despawn(scene, &changes.despawn);
        Ok(())
    }

    /// The instance that shows a prop. There are several if rules place the same prop again, and
    /// none if it is not drawn.
    pub fn get(&self, prop: &Prop) -> &[InstanceId] {
        self.ids.get(prop).map_or(&[], Vec::as_slice)
    }

    /// Every instance with its prop, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (&Prop, InstanceId)> {
        self.ids.iter().flat_map(|(prop, ids)| ids.iter().map(move |&id| (prop, id)))
    }

    /// Removes all its instances from the scene. Their models stay.
    pub fn remove(mut self, scene: &mut Scene) {
        let mut all: Vec<_> = self.iter().map(|(&prop, _)| prop).collect();
        // The order decides which slots the scene's next instances get.
        all.sort_unstable_by_key(Prop::order);
        self.despawn(scene, &all);
    }

    fn spawn(&mut self, zone: &Zone, scene: &mut Scene, props: &[Prop]) -> Result<()> {
        for (done, prop) in props.iter().enumerate() {
            let Some(Some(template)) = self.templates.get(prop.piece) else { continue };
            let added = place(zone, prop)
                .and_then(|it| scene.add_instance(template.clone().with_transform(it)));
            match added {
                Ok(id) => self.ids.entry(*prop).or_default().push(id),
                Err(error) => {
                    self.despawn(scene, &props[..done]);
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    fn despawn(&mut self, scene: &mut Scene, props: &[Prop]) {
        for prop in props {
            let Some(mut ids) = self.ids.remove(prop) else { continue };
            // The program may have removed the instance already.
            ids.pop().map(|id| scene.remove_instance(id));
            if !ids.is_empty() {
                self.ids.insert(*prop, ids);
            }
        }
    }
}

fn place(zone: &Zone, prop: &Prop) -> Result<Transform> {
    let transform = zone.transform(prop);
    if transform.position.abs().max_element() > sastrugi_scene::MAX_POSITION {
        let (cell, position) = (prop.cell, transform.position);
        let message = format!(
            "`origin` and `cell_size` put cell {cell} at {position}, past the limit of 2e9 m"
        );
        return Err(Error::invalid(message).at(zone.files()[0].display()));
    }
    Ok(transform)
}

impl Loader {
    /// Loads the model file of each of a zone's pieces that names one, and shows the zone with them.
    pub fn zone_instances(&self, zone: &Zone, scene: &mut Scene) -> Result<ZoneInstances> {
        let (loader, mut models) = (self.for_zone(zone), HashMap::new());
        ZoneInstances::new(zone, scene, |piece, scene| {
            Ok(loader.piece_model(piece, scene, &mut models, |_, _, _| Ok(()))?.map(Instance::new))
        })
    }

    /// For the models of a zone's pieces.
    pub(crate) fn for_zone(&self, zone: &Zone) -> Self {
        self.for_models_of(&zone.files()[0])
    }

    /// A piece's model. One that is not among `models` yet is loaded, and `added` hears of it.
    pub(crate) fn piece_model(
        &self,
        piece: &Piece,
        scene: &mut Scene,
        models: &mut HashMap<std::path::PathBuf, ModelId>,
        added: impl FnOnce(&Model, ModelId, &mut Scene) -> Result<()>,
    ) -> Result<Option<ModelId>> {
        let Some(path) = &piece.model else { return Ok(None) };
        if !models.contains_key(path) {
            let model =
                self.model(path, &CookOptions::default()).map_err(|e| e.at(&piece.place))?;
            let id = scene.add_model(&model).map_err(|error| error.at(&piece.place))?;
            added(&model, id, scene)?;
            models.insert(path.clone(), id);
        }
        Ok(Some(models[path]))
    }
}

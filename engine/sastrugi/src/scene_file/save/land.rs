//! `[terrain]`, `[[scatter]]` and `[snow]`.

use glam::DVec2;

use super::Saver;
use super::materials::png;
use super::text::{Fields, Raw, Value, put_changed};
use crate::{ColorSpace, Error, ErrorKind, Instance, InstanceId, LayerMap, Result, Scatter};

fn area([min, max]: [DVec2; 2]) -> Fields {
    let mut fields = Fields::of("min", min);
    fields.put("max", max);
    fields
}

impl Saver<'_> {
    pub(super) fn write_land(&mut self) -> Result<()> {
        #[cfg(feature = "cook")]
        if let Some(terrain) = self.scene.terrain() {
            self.write_terrain(terrain)?;
        }
        self.write_snow()?;
        self.scene.scatters().try_for_each(|(id, scatter)| self.write_scatter(id, scatter))
    }

    /// Its key, which is `types` or `weights`, and its file, or one for each layer.
    fn layer_map(&mut self, map: &LayerMap) -> Result<(&'static str, Raw)> {
        let (key, count) =
            if map.weight_count() == 0 { ("types", 1) } else { ("weights", map.weight_count()) };
        if let Some(path) = self.assets.name_source(map.file()) {
            return Ok((key, Raw(path.text())));
        }
        if map.size().iter().any(|&side| side > sastrugi_image::MAX_SIDE) {
            let message = format!("a map of {key} is larger than an image can be");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let paths = (0..count as usize).map(|layer| {
            let bytes = map.runs_since(None).into_iter().flat_map(|(_, run)| run);
            let bytes = Vec::from_iter(bytes.skip(layer).step_by(count as usize).copied());
            self.assets.add_bytes(
                key,
                "png",
                &png(map.size(), &bytes, image::ExtendedColorType::L8)?,
            )
        });
        let paths = paths.collect::<Result<Vec<_>>>()?;
        Ok((key, Raw(if count == 1 { paths[0].text() } else { paths[..].text() })))
    }

    /// What a program has done to a tile or a copy, after the key that says which it is.
    fn change(
        &mut self,
        mut which: Fields,
        id: InstanceId,
        as_made: &Instance,
    ) -> Result<Option<Fields>> {
        let Some(instance) = self.scene.instance(id) else {
            which.put("removed", true);
            return Ok(Some(which));
        };
        let mut fields = self.instance_over(instance, as_made);
        fields.append(self.extras(id, "")?);
        let has_changed = !fields.is_empty();
        which.append(fields);
        Ok(has_changed.then_some(which))
    }

    #[cfg(feature = "cook")]
    fn write_terrain(&mut self, terrain: &crate::Terrain) -> Result<()> {
        let (scene, options, mut fields) = (self.scene, terrain.options(), Fields::default());
        let file = terrain
            .file()
            .and_then(|file| self.assets.name_source(Some(&file.source)).zip(Some(file)));
        let has_spacing = file.as_ref().is_some_and(|(_, file)| file.has_spacing);
        match file {
            Some((path, file)) => {
                fields.put("heightmap", path);
                fields.put_some("encoding", file.encoding);
                fields.put_some("no_data", file.no_data);
            }
            None => {
                let image =
                    crate::frame::encode_exr(terrain.size(), vec![("Y", terrain.samples())])?;
                fields.put("heightmap", self.assets.add_bytes("heights", "exr", &image)?);
            }
        }
        fields.put_some("spacing", (!has_spacing).then_some(options.spacing));
        put_changed!(
            fields,
            options,
            crate::TerrainOptions::default(),
            [height_scale, max_error, tile_size]
        );
        fields.put_unless("position", terrain.position, glam::DVec3::ZERO);
        fields.put_some("material", terrain.material.map(|id| self.material(id)));
        fields.put_unless("virtual_texture", terrain.virtual_texture, false);
        if let Some((key, files)) = terrain.layers().map(|map| self.layer_map(map)).transpose()? {
            fields.put(key, files);
        }
        let mut changes = Vec::new();
        for (number, (model, id)) in scene.tables.ground_tiles().enumerate() {
            let mut as_made =
                Instance::new(model).with_transform(crate::Transform::at(terrain.position));
            as_made.material = terrain.material;
            changes.extend(self.change(Fields::of("tile", number), id, &as_made)?);
            let Some(tile) = scene.tables.model(model) else { continue };
            let plain = crate::Material::of_model(&tile.cooked, &mut Vec::new());
            if scene.material(tile.materials[0]) != plain.first() {
                self.note("an edit of a terrain tile's own material is left out; set the terrain's `material`");
            }
        }
        fields.put_list("changes", changes);
        fields.write("[terrain]", &mut self.out);
        Ok(())
    }

    fn write_scatter(&mut self, id: crate::ScatterId, scatter: &Scatter) -> Result<()> {
        let (usual, mut fields) = (Scatter::new(Vec::new(), 0.0), Fields::default());
        fields.put_list(
            "prototypes",
            Vec::from_iter(scatter.prototypes.iter().map(|it| self.instance(it))),
        );
        fields.put("density", scatter.density);
        put_changed!(fields, scatter, usual, [seed, slope, slope_fade, height, height_fade, scale]);
        put_changed!(fields, scatter, usual, [align, jitter, clearance, random_data]);
        fields.put_some("area", scatter.area.map(area));
        fields.put_unless("layers", &scatter.layers[..], &[]);
        match scatter.density_map.as_ref().map(|map| self.layer_map(map)).transpose()? {
            Some(("types", file)) => fields.put("density_map", Fields::of("types", file)),
            weights => fields.put_some("density_map", weights.map(|it| it.1)),
        }
        let tables = &self.scene.tables;
        fields.put_list("felled", tables.felled_squares(id).iter().map(|it| it.to_array()));
        let mut changes = Vec::new();
        for (square, copy, as_made) in tables.changed_copies(id) {
            changes.extend(self.change(Fields::of("square", square.to_array()), copy, &as_made)?);
        }
        fields.put_list("changes", changes);
        fields.write("[[scatter]]", &mut self.out);
        Ok(())
    }

    fn write_snow(&mut self) -> Result<()> {
        let (scene, trails) = (self.scene, self.scene.trails());
        let Some(snow) = scene.snow() else {
            if !trails.is_empty() {
                self.note("it has trails but no snow, and they are left out");
            }
            return Ok(());
        };
        let mut fields = Fields::of("extent", snow.extent);
        put_changed!(
            fields,
            snow,
            crate::Snow::default(),
            [depth, texel_size, contact_height, rim_height, fill_rate, teleport_distance]
        );
        fields.put_some("area", snow.area.map(area));
        fields.put_some("material", snow.material.map(|id| self.material(id)));
        match &snow.mask {
            Some(_) if snow.area.is_none() && scene.tables.ground().is_none() => {
                self.note("the snow's mask has no terrain to lie on, and is left out");
            }
            Some(mask) => {
                fields.put_some("mask", self.texture(mask, ColorSpace::Linear, Fields::default())?)
            }
            None => {}
        }
        fields.put_unless("foci", scene.snow_foci(), &[]);
        if !trails.is_empty() {
            fields.put("trails", self.assets.add_bytes("trails", "bin", &trails.to_bytes())?);
        }
        if scene.tables.has_waiting_stamps() {
            self.note("stamps that no frame has pressed into the snow yet are left out");
        }
        fields.write("[snow]", &mut self.out);
        Ok(())
    }
}

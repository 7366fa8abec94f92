//! Buffers, their views, and the numbers in them.

use std::borrow::Cow;
use std::cell::OnceCell;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use gltf::json::accessor::ComponentType;
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Root};
use percent_encoding::percent_decode_str;

use super::compressed::MeshoptView;
use super::document::Document;
use super::item;
use crate::Read;
use crate::files::Files;
use crate::limits::{MAX_ELEMENTS, MAX_UNBACKED_VALUES, at_most};

/// The bytes that a URI stands for: its own, or a file's. Nothing is fetched from a network.
pub fn resolve(uri: &str, files: &mut Files) -> Read<Vec<u8>> {
    if let Some((kind, data)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
        if !kind.ends_with(";base64") {
            return Ok(percent_decode_str(data).collect());
        }
        let decode = |text: &str| BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('='));
        // Some exporters wrap Base64 in lines, or percent-encode it.
        let tidy =
            || percent_decode_str(data).decode_utf8_lossy().split_whitespace().collect::<String>();
        let decoded = decode(data).or_else(|_| decode(&tidy()));
        return decoded.map_err(|error| format!("its base64 is damaged: {error}"));
    }
    // Some exporters do not escape names, so a name that really holds a % is tried too.
    let folder = files.folder();
    let found = files.read_named(&folder, Vec::from_iter(percent_decode_str(uri)));
    Ok(found.or_else(|error| files.read_named(&folder, uri).map_err(|_| error))?.1)
}

/// `length` bytes from `offset` on.
fn range(bytes: &[u8], offset: u64, length: u64) -> Read<&[u8]> {
    let end = offset.saturating_add(length);
    let found = bytes.get(offset as usize..end as usize);
    found.ok_or_else(|| format!("it needs {end} bytes where there are {}", bytes.len()))
}

pub struct Buffers<'a> {
    document: &'a Document,
    root: &'a Root,
    /// A missing buffer is an error only once it is needed: compressed files name a fallback.
    buffers: Vec<Read<Cow<'a, [u8]>>>,
    /// For each view that is compressed.
    decoded: Vec<OnceCell<Read<Vec<u8>>>>,
}

impl<'a> Buffers<'a> {
    pub fn load(document: &'a Document, binary: Option<&'a [u8]>, files: &mut Files) -> Self {
        let root = &document.root;
        let buffers = root.buffers.iter().enumerate().map(|(index, buffer)| match &buffer.uri {
            Some(uri) => resolve(uri, files).map(Cow::Owned),
            None => binary.filter(|_| index == 0).map(Cow::Borrowed).ok_or("it has no data".into()),
        });
        let decoded = vec![OnceCell::new(); root.buffer_views.len()];
        Self { document, root, buffers: buffers.collect(), decoded }
    }

    fn bytes(&self, buffer: usize, offset: u64, length: u64) -> Read<&[u8]> {
        self.document.check("buffers", buffer)?;
        match item(&self.buffers, buffer, "buffers")? {
            Ok(bytes) => range(bytes, offset, length)
                .map_err(|cause| format!("buffers[{buffer}] is cut off: {cause}")),
            Err(cause) => Err(format!("buffers[{buffer}]: {cause}")),
        }
    }

    fn accessor(&self, index: usize) -> Read<&Accessor> {
        self.document.check("accessors", index)?;
        item(&self.root.accessors, index, "accessors")
    }

    /// A view's bytes, decompressed.
    pub fn view(&self, index: usize) -> Read<&[u8]> {
        self.document.check("bufferViews", index)?;
        let view = item(&self.root.buffer_views, index, "bufferViews")?;
        let bytes = MeshoptView::of(view).and_then(|packed| {
            let Some(packed) = packed else {
                let offset = view.byte_offset.unwrap_or_default().0;
                return self.bytes(view.buffer.value(), offset, view.byte_length.0);
            };
            let source = self.bytes(packed.buffer, packed.byte_offset, packed.byte_length)?;
            self.decoded[index]
                .get_or_init(|| packed.decode(source))
                .as_deref()
                .map_err(Clone::clone)
        });
        bytes.map_err(|cause| format!("bufferViews[{index}]: {cause}"))
    }

    /// An accessor's values with `N` components each. Those that it lacks are 1.
    pub fn floats<const N: usize>(&self, index: usize, at_least: usize) -> Read<Vec<[f32; N]>> {
        let scale = self.scale(index)?;
        self.values(index, at_least, 1.0, |kind, bytes| match kind {
            ComponentType::F32 => f32::from_bits(unsigned(bytes)),
            ComponentType::I8 => scale(f32::from(bytes[0].cast_signed())),
            ComponentType::I16 => scale(f32::from(unsigned(bytes) as i16)),
            _ => scale(unsigned(bytes) as f32),
        })
    }

    /// All the numbers of an accessor of scalars or vectors.
    pub fn numbers(&self, index: usize) -> Read<Vec<f32>> {
        match valid(&self.accessor(index)?.type_, "type")?.multiplicity() {
            1 => self.floats::<1>(index, 1).map(Vec::into_flattened),
            2 => self.floats::<2>(index, 2).map(Vec::into_flattened),
            3 => self.floats::<3>(index, 3).map(Vec::into_flattened),
            _ => self.floats::<4>(index, 4).map(Vec::into_flattened),
        }
    }

    /// The function that converts an accessor's normalized integers to floats.
    pub fn scale(&self, index: usize) -> Read<impl Fn(f32) -> f32 + use<>> {
        let accessor = self.accessor(index)?;
        let (full, lowest) = match component(accessor).ok().filter(|_| accessor.normalized) {
            Some(ComponentType::I8) => (127.0, -1.0),
            Some(ComponentType::U8) => (255.0, 0.0),
            Some(ComponentType::I16) => (32767.0, -1.0),
            Some(ComponentType::U16) => (65535.0, 0.0),
            _ => (1.0, f32::NEG_INFINITY),
        };
        Ok(move |value: f32| if value / full < lowest { lowest } else { value / full })
    }

    pub fn indices(&self, index: usize) -> Read<Vec<u32>> {
        if component(self.accessor(index)?) == Ok(ComponentType::F32) {
            return Err(format!("accessors[{index}] holds floats, not indices"));
        }
        Ok(self.values::<_, 1>(index, 1, 0, |_, bytes| unsigned(bytes))?.into_flattened())
    }

    fn values<T: Copy + Default, const N: usize>(
        &self,
        index: usize,
        at_least: usize,
        filler: T,
        convert: impl Fn(ComponentType, &[u8]) -> T,
    ) -> Read<Vec<[T; N]>> {
        let accessor = self.accessor(index)?;
        let read = || {
            let kind = component(accessor)?;
            let width = valid(&accessor.type_, "type")?.multiplicity();
            if width < at_least {
                return Err(format!("it has {width} components where {at_least} are needed"));
            }
            let element = |bytes: &[u8]| {
                let mut parts = bytes.chunks_exact(kind.size());
                std::array::from_fn(|_| parts.next().map_or(filler, |part| convert(kind, part)))
            };
            self.elements(accessor, width * kind.size(), element)
        };
        read().map_err(|cause| format!("accessors[{index}]: {cause}"))
    }

    /// Converts each of an accessor's elements, which are `size` bytes long.
    fn elements<E: Clone>(
        &self,
        accessor: &Accessor,
        size: usize,
        element: impl Fn(&[u8]) -> E,
    ) -> Read<Vec<E>> {
        let count = accessor.count.0 as usize;
        at_most(count, 3 * MAX_ELEMENTS, "values")?;
        let mut values = if let Some(view) = accessor.buffer_view {
            let bytes = self.view(view.value())?;
            let stride = self.root.buffer_views[view.value()].byte_stride.map(|stride| stride.0);
            let stride = stride.filter(|&stride| stride != 0).unwrap_or(size);
            if stride < size {
                return Err(format!("values of {size} bytes overlap at a stride of {stride}"));
            }
            let length =
                count.checked_sub(1).map_or(0, |n| n.saturating_mul(stride).saturating_add(size));
            let bytes = range(bytes, accessor.byte_offset.unwrap_or_default().0, length as u64)?;
            bytes.chunks(stride).map(|bytes| element(&bytes[..size])).collect()
        } else {
            at_most(count, MAX_UNBACKED_VALUES, "values without a buffer")?;
            vec![element(&vec![0; size]); count]
        };
        if let Some(sparse) = &accessor.sparse {
            let (places, changes) = (&sparse.indices, &sparse.values);
            let place_size = valid(&places.component_type, "sparse componentType")?.0.size();
            let list = |view: usize, offset: u64, size: usize| {
                let bytes =
                    range(self.view(view)?, offset, sparse.count.0.saturating_mul(size as u64));
                bytes.map(|bytes| bytes.chunks_exact(size))
            };
            let places = list(places.buffer_view.value(), places.byte_offset.0, place_size)?;
            let changes = list(changes.buffer_view.value(), changes.byte_offset.0, size)?;
            for (place, change) in places.map(unsigned).zip(changes) {
                let value = values.get_mut(place as usize);
                *value.ok_or_else(|| format!("sparse index {place} is past its end"))? =
                    element(change);
            }
        }
        Ok(values)
    }
}

fn unsigned(little_endian: &[u8]) -> u32 {
    little_endian.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte))
}

fn component(accessor: &Accessor) -> Read<ComponentType> {
    Ok(valid(&accessor.component_type, "componentType")?.0)
}

/// A value that the specification lists.
pub fn valid<T: Copy>(value: &Checked<T>, name: &str) -> Read<T> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => Err(format!("its {name} is not valid")),
    }
}

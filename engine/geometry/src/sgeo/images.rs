//! The sections of images: their files, their compressed textures, and an index of both that spares
//! reading either.

use std::ops::Range;

use super::container::{Container, NewSection, REQUIRED};
use super::fields::{Read, Reader, Writer, check};
use super::{IMAGE_INDEX, IMAGES, TEXTURES};
use crate::image::MAX_SIDE;
use crate::{CookedImage, CookedTexture, Stored, without_folders};

/// The only format so far.
const BC7: u32 = 0;

pub(super) fn write(images: &[CookedImage]) -> [NewSection; 3] {
    let mut files = vec![Stored::new((images.len() as u32).to_le_bytes())];
    let (mut index, mut levels, mut offset) = (Writer::default(), Vec::new(), files[0].size());
    index.list(images, |index, image| {
        let (mut head, name) = (Writer::default(), without_folders(&image.name).as_bytes());
        head.blob(name);
        head.u64(image.file.size() as u64);
        offset += head.0.len();
        index.blob(name);
        index.u64(offset as u64);
        index.u64(image.file.size() as u64);
        index.u32(image.file.checksum);
        offset += image.file.size();
        files.extend([Stored::new(head.0), image.file.clone()]);
        index.list(&image.textures, |index, texture| {
            let [width, height] = texture.size;
            [BC7, texture.is_srgb.into(), width, height].into_iter().for_each(|it| index.u32(it));
            texture.levels.iter().for_each(|level| index.u32(level.checksum));
            levels.extend_from_slice(&texture.levels);
        });
    });
    [
        NewSection::records(IMAGE_INDEX, 0, index),
        NewSection::joined(IMAGES, REQUIRED, files),
        NewSection::checked_in_parts(TEXTURES, 0, levels),
    ]
}

pub(super) fn read(file: &Container) -> Read<Vec<CookedImage>> {
    let Some(index) = file.optional(IMAGE_INDEX)? else {
        return Reader(&file.section(IMAGES)?).list(|input| {
            let (name, file) = (input.text()?, Stored::new(input.blob()?.to_vec()));
            Ok(CookedImage { name, file, textures: Vec::new() })
        });
    };
    let (files, mut unread) = (file.range(IMAGES)?, file.range(TEXTURES)?);
    Reader(&index).list(|input| {
        let (name, offset, bytes) = (input.text()?, input.u64()?, input.u64()?);
        let end = offset.saturating_add(bytes);
        check(end <= files.len() as u64, "an image lies outside its section")?;
        let range = files.start + offset as usize..files.start + end as usize;
        let image = Stored { source: file.source.clone(), range, checksum: input.u32()? };
        let textures = input.list(|input| read_texture(input, file, &mut unread))?;
        Ok(CookedImage { name, file: image, textures })
    })
}

/// Reads a texture whose levels are the next bytes of `unread`.
fn read_texture(
    input: &mut Reader,
    file: &Container,
    unread: &mut Range<usize>,
) -> Read<CookedTexture> {
    input.choice(&[BC7])?;
    let (is_srgb, size) = (input.choice(&[false, true])?, [input.u32()?, input.u32()?]);
    let fits = size.iter().all(|side| (1..=MAX_SIDE).contains(side));
    check(fits, "a texture's size is out of range")?;
    let levels = CookedTexture::level_bytes(size).map(|bytes| {
        check(bytes <= unread.len(), "a texture lies outside its section")?;
        unread.start += bytes;
        let range = unread.start - bytes..unread.start;
        Ok(Stored { source: file.source.clone(), range, checksum: input.u32()? })
    });
    Ok(CookedTexture { is_srgb, size, levels: levels.collect::<Read<_>>()? })
}

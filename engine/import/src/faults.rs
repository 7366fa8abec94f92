//! Bad faces and vertices. A few are left out with a warning; a file that is mostly bad is refused.

use crate::Read;
use crate::files::Files;

#[derive(Default)]
pub struct Faults {
    /// The place and the cause. Later faults are often its consequences.
    first: Option<String>,
    dropped: usize,
    kept: usize,
}

impl Faults {
    /// Notes a fault that costs no face by itself, such as a bad vertex.
    pub fn note(&mut self, cause: impl FnOnce() -> String) {
        self.first.get_or_insert_with(cause);
    }

    /// Counts a face as kept, or as left out for a cause that lies at `place`.
    #[inline]
    pub fn face(&mut self, added: Read<()>, place: impl FnOnce() -> String) {
        match added {
            Ok(()) => self.kept += 1,
            Err(cause) => {
                self.dropped += 1;
                self.note(|| format!("{}: {cause}", place()));
            }
        }
    }

    /// Counts faces that are known to be sound.
    pub fn keep(&mut self, count: usize) {
        self.kept += count;
    }

    /// Refuses if there has been any.
    pub fn refuse(self) -> Read<()> {
        self.first.map_or(Ok(()), Err)
    }

    /// Warns, or refuses if more faces were left out than kept.
    pub fn settle(self, files: &mut Files) -> Read<()> {
        let Self { first: Some(first), dropped, kept } = self else { return Ok(()) };
        if dropped > kept {
            return Err(first);
        }
        files.warn(match dropped {
            0 => format!("{first}; no face is lost"),
            _ => format!("{first}; {dropped} of {} faces are left out", dropped + kept),
        });
        Ok(())
    }
}

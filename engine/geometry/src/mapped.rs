//! Files that are held without a descriptor, of which a Unix process has few.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

use memmap2::{Mmap, UncheckedAdvice};

/// A map keeps its file's contents when the file is replaced or deleted, as a descriptor does.
pub(crate) struct Mapped(Mmap);

impl Mapped {
    #[allow(unsafe_code)]
    pub fn new(file: &File) -> io::Result<Self> {
        // SAFETY: The file may change, but only the kernel ever reads the map: see `read`.
        unsafe { Mmap::map(file) }.map(Self)
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// Touching the map past the end of a file that has been cut would raise SIGBUS. A system call
    /// only fails there, so the kernel does the copying, through a socket.
    pub fn read(&self, offset: usize, into: &mut [u8]) -> io::Result<()> {
        let (mut sender, mut receiver) = UnixStream::pair()?;
        sender.set_nonblocking(true)?;
        let mut done = 0;
        while done < into.len() {
            let sent = sender.write(&self.0[offset + done..offset + into.len()])?;
            receiver.read_exact(&mut into[done..][..sent])?;
            done += sent;
        }
        #[allow(unsafe_code)]
        // SAFETY: The map is of a file and read-only, so dropping its pages loses nothing.
        let _ = unsafe { self.0.unchecked_advise(UncheckedAdvice::DontNeed) };
        Ok(())
    }
}

//! All reading and writing of a caller's memory. Each function checks what can be checked, and for
//! the rest needs a pointer that is as the header says.

use std::ffi::{CStr, CString, c_char, c_void};

use sastrugi::{Error, ErrorKind, Result};

use crate::loans::Lent;
use crate::status::{SastrugiStatus, call};

/// A struct that starts with its size, and may grow.
///
/// # Safety
/// It must be `repr(C)`, start with a `usize`, and be valid whatever its bits are.
pub(crate) unsafe trait Growable: Copy + Default {
    const NAME: &str;
    /// Its sizes in earlier releases. A struct that grows must state them, and put its new fields
    /// beyond its old size, never into its padding.
    const EARLIER_SIZES: &[usize];
}

macro_rules! growable {
    // Each `$added` is the first field that some earlier release lacked.
    ($($name:ident $(since $added:ident)*),+) => {$(
        // SAFETY: it is `repr(C)`, and holds only numbers, pointers and optional functions.
        unsafe impl $crate::pointers::Growable for $name {
            const NAME: &str = stringify!($name);
            const EARLIER_SIZES: &[usize] = &[$(std::mem::offset_of!($name, $added)),*];
        }
        const _: () = assert!(std::mem::offset_of!($name, struct_size) == 0);
    )+};
}
pub(crate) use growable;

/// The pointer that a program wants back in its callbacks.
#[derive(Clone, Copy)]
pub(crate) struct User(*mut c_void);

// SAFETY: it is only passed back, and the header says that this happens on any thread.
unsafe impl Send for User {}
// SAFETY: as above.
unsafe impl Sync for User {}

impl User {
    pub fn new(pointer: *mut c_void) -> Self {
        Self(pointer)
    }

    pub fn get(self) -> *mut c_void {
        self.0
    }
}

pub(crate) fn missing(name: &str) -> Error {
    Error::invalid(format!("`{name}` is null"))
}

pub(crate) fn check<T>(pointer: *const T, name: &str) -> Result<()> {
    if pointer.is_null() {
        return Err(missing(name));
    }
    if !pointer.is_aligned() {
        return Err(Error::invalid(format!("`{name}` is not aligned")));
    }
    Ok(())
}

/// One of a list of values, by its place in it.
pub(crate) fn choose<T: Clone>(number: u32, name: &str, values: &[T]) -> Result<T> {
    let last = values.len() - 1;
    let refusal = || Error::invalid(format!("`{name}` must be 0 to {last}, not {number}"));
    values.get(number as usize).cloned().ok_or_else(refusal)
}

/// An optional number. NaN counts as given, so that it is refused.
pub(crate) fn unless_negative<T: Copy + Into<f64>>(number: T) -> Option<T> {
    if number.into() < 0.0 { None } else { Some(number) }
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    check(pointer, name)?;
    let refusal = |cause| Error::invalid(format!("`{name}` is not UTF-8: {cause}"));
    CStr::from_ptr(pointer).to_str().map_err(refusal)
}

pub(crate) unsafe fn optional_text<'a>(
    pointer: *const c_char,
    name: &str,
) -> Result<Option<&'a str>> {
    (!pointer.is_null()).then(|| text(pointer, name)).transpose()
}

pub(crate) unsafe fn texts<'a>(
    pointer: *const *const c_char,
    count: usize,
    name: &str,
) -> Result<Vec<&'a str>> {
    slice(pointer, count, name)?.iter().map(|&each| text(each, name)).collect()
}

pub(crate) fn check_many<T>(pointer: *const T, count: usize, name: &str) -> Result<()> {
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(Error::new(ErrorKind::Limit, format!("`{name}` cannot hold {count} elements")));
    }
    if count == 0 { Ok(()) } else { check(pointer, name) }
}

pub(crate) unsafe fn slice<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    check_many(pointer, count, name)?;
    Ok(if count == 0 { &[] } else { std::slice::from_raw_parts(pointer, count) })
}

/// `each` values for every cell of a grid.
pub(crate) unsafe fn grid<'a, T>(
    size: &[u32],
    each: u32,
    values: *const T,
    name: &str,
) -> Result<&'a [T]> {
    const MAX_BYTES: usize = 2 << 30;
    let count = size.iter().fold(each as usize, |count, &side| count.saturating_mul(side as usize));
    if count > MAX_BYTES / size_of::<T>() {
        return Err(Error::new(ErrorKind::Limit, format!("`{name}` of {size:?} take over 2 GiB")));
    }
    slice(values, count, name)
}

/// `count` vectors of `N` numbers each.
pub(crate) unsafe fn vectors<T: Copy, const N: usize, V: From<[T; N]>>(
    pointer: *const T,
    count: usize,
    name: &str,
) -> Result<Vec<V>> {
    Ok(slice(pointer.cast::<[T; N]>(), count, name)?.iter().map(|&each| each.into()).collect())
}

pub(crate) unsafe fn array<T: Copy, const N: usize>(
    pointer: *const T,
    name: &str,
) -> Result<[T; N]> {
    Ok(slice(pointer.cast::<[T; N]>(), 1, name)?[0])
}

fn check_size<T: Growable>(size: usize) -> Result<usize> {
    let (name, most) = (T::NAME, size_of::<T>());
    if size < most && !T::EARLIER_SIZES.contains(&size) {
        let hint = "was it initialized?";
        return Err(Error::invalid(format!("a {name} has {most} bytes, not {size}; {hint}")));
    }
    if size > most {
        let hint = "is it uninitialized, or from a newer header?";
        let message = format!("this release's {name} has {most} bytes, not {size}; {hint}");
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    Ok(size)
}

unsafe fn stated_size<T: Growable>(pointer: *const T) -> Result<usize> {
    check(pointer, T::NAME)?;
    check_size::<T>(pointer.cast::<usize>().read())
}

/// A descriptor, with defaults for the fields that its program does not know.
pub(crate) unsafe fn read<T: Growable>(pointer: *const T) -> Result<T> {
    let (size, mut desc) = (stated_size(pointer)?, T::default());
    pointer.cast::<u8>().copy_to_nonoverlapping((&raw mut desc).cast(), size);
    Ok(desc)
}

pub(crate) unsafe fn read_or_default<T: Growable>(pointer: *const T) -> Result<T> {
    if pointer.is_null() { Ok(T::default()) } else { read(pointer) }
}

/// An array of descriptors, whose elements are as far apart as the first is large.
pub(crate) unsafe fn read_many<T: Growable>(pointer: *const T, count: usize) -> Result<Vec<T>> {
    check_many(pointer, count, T::NAME)?;
    let stride = if count == 0 { 0 } else { stated_size(pointer)? };
    let one = |index| {
        read(pointer.byte_add(index * stride)).map_err(|e| e.at(format!("element {index}")))
    };
    (0..count).map(one).collect()
}

unsafe fn write_sized<T: Growable>(pointer: *mut T, size: usize, value: T) {
    pointer.cast::<u8>().copy_from_nonoverlapping((&raw const value).cast(), size);
    pointer.cast::<usize>().write(size);
}

/// The body of an init function.
pub(crate) unsafe fn init<T: Growable>(desc: *mut T, size: usize) -> SastrugiStatus {
    call(|| {
        check(desc, T::NAME)?;
        write_sized(desc, check_size::<T>(size)?, T::default());
        Ok(())
    })
}

/// The body of a function that fills as much of a struct as its program knows.
pub(crate) unsafe fn fill<T: Growable>(
    out: *mut T,
    make: impl FnOnce() -> Result<T>,
) -> SastrugiStatus {
    call(|| stated_size(out).and_then(|_| write(out, make()?)))
}

pub(crate) unsafe fn write<T: Growable>(out: *mut T, value: T) -> Result<()> {
    stated_size(out).map(|size| write_sized(out, size, value))
}

/// The body of a function with one result, which is zero after a failure.
pub(crate) unsafe fn give<T: Default>(
    out: *mut T,
    make: impl FnOnce() -> Result<T>,
) -> SastrugiStatus {
    call(|| {
        put(out, "out", T::default())?;
        put(out, "out", make()?)
    })
}

/// The body of a function whose result is an array.
pub(crate) unsafe fn give_all<T>(
    out: *mut *const T,
    count: *mut usize,
    make: impl FnOnce() -> Result<Lent<T>>,
) -> SastrugiStatus {
    give(out, || {
        put(count, "count", 0)?;
        let items = make()?;
        put(count, "count", items.count)?;
        Ok(items.first)
    })
}

pub(crate) unsafe fn put<T>(out: *mut T, name: &str, value: T) -> Result<()> {
    check(out, name).map(|()| out.write(value))
}

/// For a result that the caller may not want.
pub(crate) unsafe fn put_if_wanted<T>(out: *mut T, name: &str, value: T) -> Result<()> {
    if out.is_null() { Ok(()) } else { put(out, name, value) }
}

/// C's text cannot hold a zero, so it becomes a space.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

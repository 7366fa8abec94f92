//! TOML text. Numbers are written so that they read back to the same bits.

use glam::{DVec2, DVec3, DVec4, Quat, Vec2, Vec3, Vec4};
use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

pub(super) trait Value {
    /// On one line.
    fn text(&self) -> String;
}

/// A value that is text already.
#[derive(Clone, PartialEq)]
pub(super) struct Raw(pub String);

macro_rules! values {
    ($($($type:ty),* => |$it:ident| $text:expr;)*) => {$($(
        impl Value for $type {
            fn text(&self) -> String {
                let $it = self;
                $text
            }
        }
    )*)*};
}

values! {
    Raw => |it| it.0.clone();
    bool, u8, u32, u64, usize, i32, i64 => |it| it.to_string();
    f32, f64 => |it| match format!("{it:?}") {
        text if *it == 0.0 && it.is_sign_negative() => text,
        text => text.strip_suffix(".0").unwrap_or(&text).replace("NaN", "nan"),
    };
    str, String => |it| TomlStringBuilder::new(it).as_basic().to_toml_value();
    Vec2, Vec3, Vec4, DVec2, DVec3, DVec4, Quat => |it| it.to_array().text();
}

impl<T: Value> Value for [T] {
    fn text(&self) -> String {
        format!("[{}]", Vec::from_iter(self.iter().map(T::text)).join(", "))
    }
}

impl<T: Value, const N: usize> Value for [T; N] {
    fn text(&self) -> String {
        self[..].text()
    }
}

impl<T: Value + ?Sized> Value for &T {
    fn text(&self) -> String {
        T::text(self)
    }
}

/// `None` is `false`, which takes a value away.
impl<T: Value> Value for Option<T> {
    fn text(&self) -> String {
        self.as_ref().map_or(false.text(), T::text)
    }
}

/// A colour that no reader takes for codes from 0 to 255.
pub(super) fn color(components: &[f32]) -> Raw {
    match components.iter().take(3).any(|&component| component > 1.0) {
        true => Raw(Fields::of("linear", components).text()),
        false => Raw(components.text()),
    }
}

/// The word for a value among the choices that a reader has.
pub(super) fn word<T: PartialEq>(choices: &[(&'static str, T)], value: T) -> &'static str {
    choices.iter().find(|choice| choice.1 == value).expect("each value has a word").0
}

/// A table's `key = value` pairs.
#[derive(Clone, Default)]
pub(super) struct Fields(Vec<String>);

impl Fields {
    pub fn of(key: &str, value: impl Value) -> Self {
        let mut fields = Self::default();
        fields.put(key, value);
        fields
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn put(&mut self, key: &str, value: impl Value) {
        self.0.push(format!("{} = {}", key.to_toml_key(), value.text()));
    }

    pub fn put_unless<T: Value + PartialEq>(&mut self, key: &str, value: T, usual: T) {
        if value != usual {
            self.put(key, value);
        }
    }

    pub fn put_some(&mut self, key: &str, value: Option<impl Value>) {
        value.into_iter().for_each(|value| self.put(key, value));
    }

    pub fn put_color(&mut self, key: &str, value: Vec3, usual: Vec3) {
        self.put_some(key, (value != usual).then(|| color(&value.to_array())));
    }

    pub fn put_table(&mut self, key: &str, table: Self) {
        self.put_some(key, (!table.is_empty()).then_some(table));
    }

    /// An array with a line for each item, unless it is empty.
    pub fn put_list(&mut self, key: &str, items: impl IntoIterator<Item = impl Value>) {
        let lines = String::from_iter(items.into_iter().map(|it| format!("    {},\n", it.text())));
        self.put_some(key, (!lines.is_empty()).then(|| Raw(format!("[\n{lines}]"))));
    }

    pub fn append(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    /// Writes it under a header, such as `[sun]`.
    pub fn write(&self, header: &str, out: &mut String) {
        out.extend(["\n", header, "\n"]);
        self.0.iter().for_each(|line| out.extend([line, "\n"]));
    }

    /// The same, unless it is empty.
    pub fn write_any(&self, header: &str, out: &mut String) {
        if !self.is_empty() {
            self.write(header, out);
        }
    }

    /// Writes it as `[table.name]`.
    pub fn write_named(&self, table: &str, name: &str, out: &mut String) {
        self.write(&format!("[{table}.{}]", name.to_toml_key()), out);
    }
}

impl Value for Fields {
    fn text(&self) -> String {
        format!("{{ {} }}", self.0.join(", "))
    }
}

/// Puts each of these fields of `value` that differs from `usual`'s, under its own name.
macro_rules! put_changed {
    ($fields:expr, $value:expr, $usual:expr, [$($field:ident),* $(,)?]) => {
        $($fields.put_unless(stringify!($field), &$value.$field, &$usual.$field);)*
    };
}
pub(super) use put_changed;

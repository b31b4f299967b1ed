//! The names and levels of a model's columns, as LightGBM and its Python package read them.

use std::fmt::{self, Display, Write};

use super::tree::CATEGORY_LIMIT;
use super::{Text, line, list};
use crate::data::Element;
use crate::model::{Kind, Levels, Model, Schema};
use crate::{Result, memory};

/// A JSON string in printable ASCII, without the `=` at which readers cut a line.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for unit in self.0.encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte @ b' '..=b'~') if !b"\"\\=".contains(&byte) => f.write_char(byte.into())?,
                _ => write!(f, "\\u{unit:04x}")?,
            }
        }
        f.write_char('"')
    }
}

fn write_texts(out: &mut Text, texts: &mut dyn Iterator<Item = &str>) -> Result<()> {
    write!(out, "[")?;
    for (index, text) in texts.enumerate() {
        write!(out, "{}{}", if index > 0 { ", " } else { "" }, Quoted(text))?;
    }
    write!(out, "]")
}

/// Distinct names that LightGBM can hold. It cuts its lines at blanks, and copies names into JSON
/// unescaped.
fn plain_names(schema: &Schema) -> Result<Vec<String>> {
    let is_special = |c: char| c.is_whitespace() || c.is_control() || "\"\\,:[]{}=".contains(c);
    let mut names = memory::with_capacity(schema.features.len())?;
    for index in 0..schema.features.len() {
        memory::expect_small_allocations()?;
        names.push(match schema.names.get(index) {
            Some(name) if !name.is_empty() => name.replace(is_special, "_"),
            _ => format!("Column_{index}"),
        });
    }
    let mut sorted = memory::collect(names.iter().map(String::as_str))?;
    sorted.sort_unstable();
    if sorted.windows(2).any(|pair| pair[0] == pair[1]) {
        for (index, name) in names.iter_mut().enumerate() {
            *name = format!("{name}_{index}");
        }
    }
    Ok(names)
}

/// The schema with ids, in the order of their codes, for levels that all spell small whole numbers.
/// A frame may hold those as numbers or as text, and LightGBM would quietly miss whichever the file
/// does not list. It refuses a pandas category for a column of ids.
pub fn with_spelled_ids(schema: &Schema) -> Result<Schema> {
    let id = |name: &String| {
        let number = name.parse::<u32>().ok();
        let number =
            number.filter(|&number| number < CATEGORY_LIMIT && number.to_string() == *name);
        number.map(u32::to_id)
    };
    let mut schema = schema.try_clone()?;
    for feature in &mut schema.features {
        if let Kind::Ordered(levels) | Kind::Categorical(levels) = &mut feature.kind
            && let Levels::Names(names) = levels
            && !names.is_empty()
            && names.iter().all(|name| id(name).is_some())
        {
            *levels = Levels::Ids(memory::collect(names.iter().filter_map(id))?);
        }
    }
    Ok(schema)
}

/// Writes `feature_names`, `feature_infos`, and a line that only our import reads.
pub fn write_header(out: &mut Text, model: &Model, schema: &Schema) -> Result<()> {
    list(out, "feature_names", &plain_names(schema)?)?;
    let infos = memory::collect(schema.features.iter().map(|feature| Info(&feature.kind)))?;
    line(out, "feature_infos", &mut infos.iter().map(|it| it as _))?;

    let (labels, class_names) = match &model.classes {
        Some(classes) => (&classes.labels[..], &classes.names[..]),
        None => Default::default(),
    };
    write!(out, "gboost=[")?;
    write_texts(out, &mut schema.names.iter().map(String::as_str))?;
    write!(out, ", ")?;
    let mut kinds = schema.features.iter().map(|feature| match &feature.kind {
        Kind::Ordered(Levels::Ids(_)) => "ids",
        kind => kind.name(),
    });
    write_texts(out, &mut kinds)?;
    write!(out, ", {labels:?}, ")?;
    write_texts(out, &mut class_names.iter().map(String::as_str))?;
    writeln!(out, "]")
}

/// The values that a column may have: a range, or a list of categories with -1 for missing.
struct Info<'a>(&'a Kind);

impl Display for Info<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0, self.0.levels()) {
            (_, None) => f.write_str("[-inf:inf]"),
            (Kind::Ordered(Levels::Names(names)), _) => {
                write!(f, "[0:{}]", names.len().saturating_sub(1))
            }
            (_, Some(levels)) => {
                f.write_str("-1")?;
                let mut codes = 0..levels.count() as u32;
                codes.try_for_each(|code| match super::tree::category(levels, code) {
                    Some(category) => write!(f, ":{category}"),
                    None => Ok(()),
                })
            }
        }
    }
}

/// Writes the line by which LightGBM's Python package turns a frame's categories into codes.
pub fn write_levels(out: &mut Text, schema: &Schema) -> Result<()> {
    let mut separator = "";
    write!(out, "pandas_categorical:[")?;
    for feature in &schema.features {
        if let Some(Levels::Names(names)) = feature.kind.levels() {
            write!(out, "{}", std::mem::replace(&mut separator, ", "))?;
            write_texts(out, &mut names.iter().map(String::as_str))?;
        }
    }
    writeln!(out, "]")
}

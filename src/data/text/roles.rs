//! What each column of a file is for, by the options and by the model that it is read for.

use super::convert::{Format, Markers};
use super::facts::{Evidence, Witness};
use super::head::Head;
use super::options::{Decimal, Options};
use crate::data::matching::match_names;
use crate::data::names::NameList;
use crate::model::{Kind, Levels, Schema};
use crate::suggest::{brief, did_you_mean};
use crate::{Error, Result, memory};
use foldhash::HashMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Feature,
    /// It gives the labels, the weights or the like.
    Rows(crate::data::Field),
    /// It lies past the header, and must be blank.
    Spare,
}

/// What a column must be read as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Want {
    Any,
    Number,
    Time,
    Duration,
    Text,
    /// The known levels, in their order.
    Ordered,
}

/// A column that is read.
pub struct Field {
    pub col: usize,
    /// Its name, or what stands in for one.
    pub name: String,
    pub role: Role,
    pub want: Want,
    /// Levels that are never taken for missing.
    pub known: NameList,
    pub format: Format,
    pub evidence: Evidence,
}

impl Field {
    /// An error in one of its cells.
    pub fn error(&self, cell: &Witness, cause: &str) -> Error {
        Error::Data(self.message(cell, cause))
    }

    pub fn message(&self, cell: &Witness, cause: &str) -> String {
        let (line, name, text) = (cell.line, brief(&self.name), &cell.text);
        format!("line {line}, column '{name}': '{text}' {cause}")
    }
}

/// The features and classes that a file's columns follow.
pub struct Guide<'a> {
    pub schema: &'a Schema,
    pub classes: &'a [String],
}

/// The columns to read, and those whose text is kept.
pub struct Roles {
    pub fields: Vec<Field>,
    pub ids: Vec<(usize, String)>,
}

struct Finder<'a> {
    head: &'a Head,
    /// The first column of each name, and the second.
    places: HashMap<&'a str, (usize, Option<usize>)>,
}

impl<'a> Finder<'a> {
    fn new(head: &'a Head) -> Result<Self> {
        let mut places: HashMap<_, (usize, Option<usize>)> = HashMap::default();
        memory::reserve_entries(&mut places, head.names.len())?;
        for (col, name) in head.names.iter().enumerate() {
            let entry = places.entry(name.as_str());
            (entry.and_modify(|cols| cols.1 = cols.1.or(Some(col)))).or_insert((col, None));
        }
        places.remove("");
        Ok(Finder { head, places })
    }

    fn name(&self, col: usize) -> Result<String> {
        match self.head.names.get(col).filter(|name| !name.is_empty()) {
            Some(name) => memory::copy_text(name),
            None => memory::copy_text(&format!("(column {col})")),
        }
    }

    fn check_distinct(&self, name: &str) -> Result<()> {
        let Some(&(first, Some(second))) = self.places.get(name) else {
            return Ok(());
        };
        let (line, name) = (self.head.line, brief(name));
        Err(Error::Data(format!(
            "line {line}: columns {first} and {second} are both named '{name}': rename one, or set ignore=[{second}]"
        )))
    }

    /// The column of that name, or else that position, or else the only one that differs in case.
    fn place(&self, name: &str) -> Option<usize> {
        let exact = self.places.get(name).map(|cols| cols.0);
        let position = name.parse().ok().filter(|&col| col < self.head.width);
        exact.or(position).or_else(|| {
            let names = self.head.names.iter().enumerate();
            let mut alike = names.filter(|it| !name.is_empty() && it.1.eq_ignore_ascii_case(name));
            Some(alike.next().filter(|_| alike.next().is_none())?.0)
        })
    }

    fn find(&self, option: &str, name: &str) -> Result<usize> {
        self.check_distinct(name)?;
        let (line, width) = (self.head.line, self.head.width);
        self.place(name).ok_or_else(|| {
            let names = self.head.names.iter().map(String::as_str);
            let cause = match did_you_mean(name, names.clone()) {
                _ if self.head.names.is_empty() => {
                    format!("there is no header, and the {width} columns are numbered from 0")
                }
                advice if advice.is_empty() => {
                    let some = brief(Vec::from_iter(names.take(40)).join(", "));
                    format!("the header on line {line} has no such column: it has {some}")
                }
                advice => format!("the header on line {line} has no such column{advice}"),
            };
            Error::Data(format!("{option} names '{}', but {cause}", brief(name)))
        })
    }

    /// The listed columns. Unless they are `needed`, those that the file lacks are left out.
    fn all(&self, option: &str, names: &[String], needed: bool) -> Result<Vec<usize>> {
        let names = names
            .iter()
            .filter(|name| needed || self.place(name).is_some());
        memory::try_collect(names.map(|name| self.find(option, name)))
    }

    fn field(&self, col: usize, role: Role, want: Want) -> Result<Field> {
        Ok(Field {
            col,
            name: self.name(col)?,
            role,
            want,
            known: NameList::default(),
            format: Format::Number(Decimal::Point),
            evidence: Evidence::default(),
        })
    }

    /// The column of each of a model's features, among those that are `free`.
    fn match_model(&self, schema: &Schema, free: Vec<usize>) -> Result<Vec<usize>> {
        let (line, features) = (self.head.line, schema.features.len());
        if schema.names.is_empty() || self.head.names.is_empty() {
            return match free.len() {
                cols if cols == features => Ok(free),
                cols => Err(Error::Data(format!(
                    "line {line} has {cols} columns of features, but the model has {features}, which it matches by position: set label or ignore"
                ))),
            };
        }
        let (mut given, mut cols) = (NameList::default(), memory::with_capacity(free.len())?);
        let mut is_repeated = memory::filled(free.len(), false)?;
        for col in free {
            let name = self.name(col)?;
            match given.position(&name) {
                Some(at) => is_repeated[at as usize] = true,
                None => {
                    given.push("column", &name)?;
                    cols.push(col);
                }
            }
        }
        let found = match_names(schema, &given).map_err(|error| match error {
            Error::Data(cause) => Error::Data(format!("line {line}: {cause}")),
            error => error,
        })?;
        for &at in found.iter().filter(|&&at| is_repeated[at as usize]) {
            self.check_distinct(&given.as_slice()[at as usize])?;
        }
        memory::collect(found.into_iter().map(|at| cols[at as usize]))
    }

    /// The labels, weights and so on. A file to score may lack them.
    fn row_fields(&self, options: &Options, guide: Option<&Guide<'_>>) -> Result<Vec<Field>> {
        use crate::data::Field::{Event, Group, Label, Offset, Weight};
        let is_bare = self.head.names.is_empty()
            && guide.is_some_and(|guide| guide.schema.features.len() == self.head.width);
        let label = match guide {
            Some(guide) if guide.classes.is_empty() => Want::Number,
            _ if options.label.len() > 1 => Want::Number,
            Some(_) => Want::Text,
            None => Want::Any,
        };
        let mut fields = Vec::new();
        for (kind, names, want) in [
            (Label, &options.label, label),
            (Weight, &options.weight, Want::Number),
            (Offset, &options.offset, Want::Number),
            (Group, &options.group, Want::Any),
            (Event, &options.event, Want::Number),
        ] {
            if is_bare || self.all("", names, false)?.is_empty() && guide.is_some() {
                continue;
            }
            for col in self.all(kind.name(), names, true)? {
                memory::push(&mut fields, self.field(col, Role::Rows(kind), want)?)?;
            }
        }
        Ok(fields)
    }

    /// Applies the options that say what a column holds.
    fn declare(&self, options: &Options, fields: &mut [Field]) -> Result<()> {
        let mut wants = memory::filled(self.head.width, (Want::Any, &[][..]))?;
        for (option, names, want) in [
            ("categorical", &options.categorical, Want::Text),
            ("numeric", &options.numeric, Want::Number),
        ] {
            (self.all(option, names, true)?.into_iter()).for_each(|col| wants[col].0 = want);
        }
        for (name, levels) in &options.levels {
            wants[self.find("levels", name)?] = (Want::Ordered, levels);
        }
        for field in fields.iter_mut().filter(|field| field.want == Want::Any) {
            let (want, levels) = wants[field.col];
            (field.want, field.known) = (want, NameList::new("level", levels)?);
        }
        Ok(())
    }
}

/// Those of a model's names that would be taken for missing, such as Namibia's `NA`.
fn marker_names(names: &[String], markers: &Markers) -> Result<NameList> {
    let found = memory::collect(names.iter().filter(|name| markers.has_text(name)))?;
    NameList::new("level", &found)
}

impl Roles {
    pub fn new(
        head: &Head,
        options: &Options,
        markers: &Markers,
        guide: Option<&Guide<'_>>,
    ) -> Result<Roles> {
        let (finder, is_fit) = (Finder::new(head)?, guide.is_none());
        let mut fields = finder.row_fields(options, guide)?;
        let ids = finder.all("id", &options.id, true)?;
        let listed = finder.all("columns", &options.columns, is_fit)?;
        // A model finds its columns by name, whatever else they are used for.
        let is_by_name =
            !head.names.is_empty() && guide.is_some_and(|it| !it.schema.names.is_empty());
        let mut is_free = memory::filled(head.width, is_by_name || listed.is_empty())?;
        // pandas and R write the rows' names first under a blank name, or to Parquet under this one.
        is_free[0] &= is_by_name || head.names.first().is_none_or(|name| !name.is_empty());
        if let Some(&(col, _)) = finder.places.get("__index_level_0__") {
            is_free[col] &= is_by_name;
        }
        let used = fields
            .iter()
            .map(|field| field.col)
            .chain(ids.iter().copied());
        used.for_each(|col| is_free[col] &= is_by_name);
        listed.iter().for_each(|&col| is_free[col] = true);
        for col in finder.all("ignore", &options.ignore, is_fit)? {
            is_free[col] = false;
        }
        if let Some(label) = fields.first().filter(|field| listed.contains(&field.col))
            && label.role == Role::Rows(crate::data::Field::Label)
        {
            let name = brief(&label.name);
            return Err(Error::Parameter(format!(
                "columns lists '{name}', which is the label"
            )));
        }
        if head.has_spare_field {
            is_free[head.width - 1] = false;
            memory::push(
                &mut fields,
                finder.field(head.width - 1, Role::Spare, Want::Any)?,
            )?;
        }
        let is_named = |col: &usize| head.names.get(*col).is_none_or(|name| !name.is_empty());
        let free = (0..head.width).filter(|&col| is_free[col]);
        let free = memory::collect(free.filter(|col| is_fit || is_by_name || is_named(col)))?;
        if let Some(guide) = guide {
            for label in fields.iter_mut().filter(|field| field.want == Want::Text) {
                label.known = marker_names(guide.classes, markers)?;
            }
            let cols = finder.match_model(guide.schema, free)?;
            for (col, feature) in cols.into_iter().zip(&guide.schema.features) {
                let (want, names) = match (&feature.kind, feature.kind.levels()) {
                    (_, Some(Levels::Names(names))) => (Want::Text, &names[..]),
                    (Kind::Time, _) => (Want::Time, &[][..]),
                    (Kind::Duration, _) => (Want::Duration, &[][..]),
                    _ => (Want::Number, &[][..]),
                };
                let mut field = finder.field(col, Role::Feature, want)?;
                field.known = marker_names(names, markers)?;
                memory::push(&mut fields, field)?;
            }
        } else {
            for col in free {
                let field = finder.field(col, Role::Feature, Want::Any)?;
                let first = finder.places.get(field.name.as_str()).map(|cols| cols.0);
                if first.is_some_and(|first| first != col && is_free[first]) {
                    finder.check_distinct(&field.name)?;
                }
                memory::push(&mut fields, field)?;
            }
            finder.declare(options, &mut fields)?;
        }
        let ids = memory::try_collect(ids.into_iter().map(|col| Ok((col, finder.name(col)?))))?;
        Ok(Roles { fields, ids })
    }
}

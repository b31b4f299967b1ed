//! Tables whose columns already have types, such as those of Arrow, under the options of a read.

use super::cells::Dialect;
use super::convert::{Format, Markers};
use super::head::Head;
use super::roles::{Field, Guide, Role, Roles, Want};
use super::{Like, Options, Source, Table, Texts, table, with_guide};
use crate::data::borrowed::Rows;
use crate::data::column::{Cells, Column, MISSING_CODE, Meaning, Order, Verdict};
use crate::data::names::{NameList, trim};
use crate::data::{Dataset, Field as RowField};
use crate::model::Model;
use crate::suggest::brief;
use crate::{Error, Result, memory};

/// An option that would change the values of a text, and that typed columns cannot follow.
fn only_for_text(options: &Options) -> Option<&'static str> {
    let given = [
        ("numeric", !options.numeric.is_empty()),
        ("missing", options.missing.is_some()),
        ("skip", options.skip.is_some()),
        ("first_line", options.first_line.is_some()),
        ("last_line", options.last_line.is_some()),
    ];
    given.iter().find(|it| it.1).map(|it| it.0)
}

/// The roles of a typed table's columns. Its header is on no line, so messages name none.
pub fn roles(all: &Dataset<'_>, options: &Options, guide: Option<&Guide<'_>>) -> Result<Roles> {
    if let Some(option) = only_for_text(options) {
        return Err(Error::Parameter(format!(
            "the option {option} is for delimited text, and these columns have types"
        )));
    }
    let head = Head {
        dialect: Dialect {
            sep: b',',
            is_quoted: true,
        },
        names: memory::copy_texts(all.feature_names().iter().map(String::as_str))?,
        width: all.cols(),
        line: 0,
        first_line: 0,
        has_spare_field: false,
    };
    Roles::new(&head, options, &Markers::new(options), guide).map_err(|error| match error {
        Error::Data(cause) => Error::Data(
            (cause.replace("header on line 0", "table"))
                .replace("line 0: ", "")
                .replace("line 0 has", "it has"),
        ),
        error => error,
    })
}

/// Each cell as a level's name, which is empty if it is missing.
fn texts(column: &Column<'_>) -> Result<Texts> {
    if let Meaning::Unreadable(cause) = &column.meaning {
        return Err(Error::Data(cause.clone()));
    }
    let mut texts = Texts::default();
    for row in 0..column.rows() {
        let mut cell = None;
        column.read_with(Rows::From(row), &mut [0.0], |id| cell.insert(id).nearest);
        let name = cell.map(|id| column.name_of(id)).transpose()?;
        texts.push(&name.unwrap_or_default())?;
    }
    Ok(texts)
}

/// A column as levels: those that the field declares, or else those that occur.
pub fn as_levels(column: &Column<'_>, field: &Field) -> Result<Column<'static>> {
    let is_ordered = field.want == Want::Ordered;
    let declared = if is_ordered {
        field.known.as_slice()
    } else {
        &[]
    };
    let (mut names, mut codes) = (NameList::new("level", declared)?, Vec::new());
    for (row, cell) in texts(column)?.iter().map(trim).enumerate() {
        if is_ordered && !cell.is_empty() && names.position(cell).is_none() {
            let cause = format!("has '{}', which is not among those in levels", brief(cell));
            return Err(Error::Data(format!("row {row} (counting from 0) {cause}")));
        }
        let code = if cell.is_empty() {
            MISSING_CODE
        } else {
            names.insert(cell)?
        };
        memory::push(&mut codes, code)?;
    }
    let order = if is_ordered {
        Order::Rising
    } else {
        Order::None
    };
    Ok(Column::judged(
        codes,
        names.into_names(),
        order,
        Verdict::Levels,
    ))
}

/// Whether the options make levels of a feature.
pub fn is_declared(field: &Field, guide: Option<&Guide<'_>>) -> bool {
    guide.is_none() && matches!(field.want, Want::Text | Want::Ordered)
}

/// The labels, the weights or the like, of which every row needs one.
fn row_field<'a>(column: &Column<'a>, field: &mut Field, role: RowField) -> Result<Column<'a>> {
    let (name, is_text) = (role.name(), column.dictionary().is_some());
    let column = match (&column.meaning, field.want) {
        (Meaning::Unreadable(cause), _) => return Err(Error::Data(cause.clone())),
        (Meaning::Time(scale), Want::Any | Want::Number)
            if scale.is_duration && role == RowField::Label =>
        {
            let mut seconds = memory::filled(column.rows(), 0.0)?;
            column.read_with(Rows::From(0), &mut seconds, |count| scale.seconds(count));
            Column::new(Cells::Doubles(seconds.into()), None)
        }
        (Meaning::Levels(_) | Meaning::Time(_), Want::Number) => {
            return Err(Error::Data(format!("the {name} must be a number")));
        }
        (Meaning::Time(_), Want::Any) if role == RowField::Label => {
            let cause =
                "a label is a number or a class: list the column in categorical for classes";
            return Err(Error::Data(cause.into()));
        }
        (_, want) if is_text || matches!(want, Want::Text | Want::Ordered) => {
            field.format = Format::Text;
            as_levels(column, field)?
        }
        _ => column.clone(),
    };
    let mut values = memory::filled(column.rows(), 0.0)?;
    column.read_numbers(Rows::From(0), &mut values);
    match values.iter().position(|value| value.is_nan()) {
        Some(row) => Err(Error::Data(format!(
            "row {row} (counting from 0) has no {name}, and every row needs one"
        ))),
        None => Ok(column),
    }
}

pub fn arrange(
    all: &Dataset<'static>,
    options: &Options,
    guide: Option<&Guide<'_>>,
) -> Result<Table> {
    let mut roles = roles(all, options, guide)?;
    let (mut data, mut others) = (Dataset::table(all.rows())?, Vec::new());
    for field in &mut roles.fields {
        let (col, column) = (field.col, all.column(field.col));
        let blame = |error| all.blame(col, error);
        let name = all.feature_names().get(col).map(String::as_str);
        match (field.role, guide) {
            // A table to score may have a column for the labels, and none in it.
            (Role::Rows(_), Some(_)) if !column.has_values() => {}
            (Role::Rows(role), _) => {
                let column = row_field(&column, field, role).map_err(blame)?;
                memory::push(&mut others, (&*field, column))?;
            }
            _ if is_declared(field, guide) => {
                data.add_column(name, as_levels(&column, field).map_err(blame)?)?;
            }
            _ => data.add_column(name, column.into_owned())?,
        }
    }
    if data.cols() == 0 {
        let cause = "no column is left for the features: check ignore and columns";
        return Err(Error::Data(cause.into()));
    }
    // As pandas spells them in a text.
    if let [(field, column), rest @ ..] = &others[..]
        && (field.role, field.want) == (Role::Rows(RowField::Label), Want::Any)
        && column.is_boolean()
        && rest.iter().all(|other| other.0.role != field.role)
    {
        data.set_class_names(&["False", "True"])?;
    }
    table::set_fields(&mut data, others, guide.map_or(&[], |guide| guide.classes))?;
    let id = |(col, name)| {
        Ok((
            name,
            texts(&all.column(col)).map_err(|it| all.blame(col, it))?,
        ))
    };
    let ids = memory::try_collect(roles.ids.into_iter().map(id))?;
    Ok(Table { data, ids })
}

/// The names of the columns that have no role, and that the options do not leave out.
fn spare(names: &[String], roles: &Roles, options: &Options) -> Result<Vec<String>> {
    let mut is_used = memory::filled(names.len() + 1, false)?;
    let ids = roles.ids.iter().map(|id| id.0);
    for col in roles.fields.iter().map(|field| field.col).chain(ids) {
        is_used[col.min(names.len())] = true;
    }
    let is_ignored = |col: usize, name: &String| {
        (options.ignore.iter()).any(|it| it == name || it.parse() == Ok(col))
    };
    let spare = (names.iter().enumerate())
        .filter(|&(col, name)| !is_used[col] && !name.is_empty() && !is_ignored(col, name));
    memory::try_collect(spare.map(|(_, name)| memory::copy_text(name)))
}

pub fn blame(name: &str, error: Error) -> Error {
    Source::bytes(name, "").blame(error)
}

impl Table {
    /// Shares out the columns of `all`, as [`Table::read`] does those of a text. `name` is what
    /// messages call it.
    pub fn from_columns(
        name: &str,
        all: &Dataset<'static>,
        options: &Options,
        like: Option<Like<'_>>,
    ) -> Result<Table> {
        with_guide(like, |guide| arrange(all, options, guide)).map_err(|error| blame(name, error))
    }

    /// The names of the columns that neither the options nor the model have a use for.
    pub fn spare_in_columns(
        name: &str,
        all: &Dataset<'_>,
        options: &Options,
        model: &Model,
    ) -> Result<Vec<String>> {
        let find = |guide: Option<&Guide<'_>>| {
            spare(all.feature_names(), &roles(all, options, guide)?, options)
        };
        with_guide(Some(Like::Model(model)), find).map_err(|error| blame(name, error))
    }

    /// The same from the header of a text.
    pub fn spare_in_text(source: &Source, options: &Options, model: &Model) -> Result<Vec<String>> {
        let find = |guide: Option<&Guide<'_>>| {
            let file = super::open(source, options, guide)?;
            let roles = Roles::new(&file.head, options, &file.markers, guide)?;
            spare(&file.head.names, &roles, options)
        };
        with_guide(Some(Like::Model(model)), find).map_err(|error| source.blame(error))
    }
}

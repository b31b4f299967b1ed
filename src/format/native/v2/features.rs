//! The features of format 2. Kinds go by name, so that a reader can name one that it does not know.

use serde::{Deserialize, Serialize};

use super::packed::{Reader, Writer};
use super::{Bytes, narrow, needs_newer};
use crate::format::damaged;
use crate::format::list::List;
use crate::format::native::{borrowed, owned, take};
use crate::model::{Feature, Kind, LevelId, Levels, Schema};
use crate::{Result, memory};

#[derive(Serialize, Deserialize)]
pub struct Features<'a, C> {
    absent_is_missing: bool,
    /// The distinct pairs of a kind and the form of its levels, which is empty if it has none.
    #[serde(borrow)]
    kinds: List<(&'a str, &'a str)>,
    /// For each feature, twice the index of its kind, plus 1 if zero is missing.
    features: Bytes<'a>,
    names: List<&'a str>,
    /// For each feature that has levels. Their names and ids follow, feature by feature.
    level_counts: C,
    level_names: List<&'a str>,
    level_ids: C,
    level_id_rests: List<i16>,
}

impl<'a> Features<'a, Writer> {
    /// `codes` is an empty buffer for the byte of each feature.
    pub fn new(schema: &'a Schema, codes: &'a mut List<u8>) -> Result<Self> {
        let mut record = Features {
            absent_is_missing: schema.absent_is_missing,
            kinds: List::default(),
            features: Bytes(&[]),
            names: borrowed(&schema.names)?,
            level_counts: Writer::default(),
            level_names: List::default(),
            level_ids: Writer::default(),
            level_id_rests: List::default(),
        };
        for feature in &schema.features {
            let kind = match &feature.kind {
                Kind::Untyped => ("untyped", ""),
                Kind::Number => ("number", ""),
                Kind::Time => ("time", ""),
                Kind::Duration => ("duration", ""),
                Kind::Ordered(levels) => ("ordered", record.push_levels(levels)?),
                Kind::Categorical(levels) => ("categorical", record.push_levels(levels)?),
            };
            let index = record.kinds.iter().take_while(|&&it| it != kind).count();
            if index == record.kinds.len() {
                record.kinds.push(kind)?;
            }
            codes.push(2 * index as u8 + u8::from(feature.zero_is_missing))?;
        }
        record.features = Bytes(codes);
        Ok(record)
    }

    /// Returns the name of their form.
    fn push_levels(&mut self, levels: &'a Levels) -> Result<&'static str> {
        self.level_counts.push_count(levels.count())?;
        Ok(match levels {
            Levels::Names(names) => {
                for name in names {
                    self.level_names.push(name)?;
                }
                "names"
            }
            Levels::Ids(ids) => {
                for id in ids {
                    self.level_ids.push_double(id.nearest)?;
                    self.level_id_rests.push(id.rest)?;
                }
                "ids"
            }
            Levels::Codes(_) => "codes",
        })
    }
}

impl Features<'_, Reader<'_>> {
    pub fn into_schema(mut self) -> Result<Schema> {
        let (mut names, mut rests) = (&*self.level_names, &*self.level_id_rests);
        let mut levels = |form| {
            let count = narrow(self.level_counts.next()?)?;
            Ok(match form {
                "names" => Levels::Names(owned(take(&mut names, count)?)?),
                "ids" => Levels::Ids(self.level_ids.take(count.into(), |ids| {
                    let (nearest, rest) = (ids.double()?, take(&mut rests, 1)?[0]);
                    Ok(LevelId { nearest, rest })
                })?),
                "codes" => Levels::Codes(count),
                _ => return Err(needs_newer("form of levels", form)),
            })
        };
        let mut features = memory::with_capacity(self.features.0.len())?;
        for &code in self.features.0 {
            let kind = match self.kinds.get(usize::from(code / 2)) {
                Some(("untyped", "")) => Kind::Untyped,
                Some(("number", "")) => Kind::Number,
                Some(("time", "")) => Kind::Time,
                Some(("duration", "")) => Kind::Duration,
                Some(("ordered", form)) => Kind::Ordered(levels(*form)?),
                Some(("categorical", form)) => Kind::Categorical(levels(*form)?),
                Some((kind, _)) => return Err(needs_newer("kind of feature", kind)),
                None => return Err(damaged("a feature has a kind out of range")),
            };
            features.push(Feature {
                kind,
                zero_is_missing: code % 2 == 1,
            });
        }
        if names.len() + rests.len() + self.level_ids.len() + self.level_counts.len() > 0 {
            return Err(damaged("it has levels that belong to no feature"));
        }
        Ok(Schema {
            features,
            names: owned(&self.names)?,
            absent_is_missing: self.absent_is_missing,
            derived: Vec::new(),
        })
    }
}

//! The line by which our own export keeps what LightGBM has no place for: a JSON list of the
//! features' names, their kinds, the classes' labels and the classes' names.

use super::seen::Seen;
use crate::data::Element;
use crate::format::import::json::{self, Scalar};
use crate::format::import::{damaged, owned};
use crate::format::list::List;
use crate::model::{Classes, Kind, Levels, Schema};
use crate::{Result, memory};

pub struct Origin {
    names: Vec<String>,
    kinds: Vec<String>,
    classes: Classes,
}

fn texts(values: &[Scalar]) -> Result<Vec<String>> {
    memory::try_collect(values.iter().map(|value| match value {
        Scalar::Text(text) => owned(text),
        _ => Err(damaged("the line \"gboost=\" has a name that is not text")),
    }))
}

impl Origin {
    pub fn read(line: &str, features: usize) -> Result<Self> {
        let fault = |why: &str| damaged(format_args!("the line \"gboost=\" is wrong ({why})"));
        let lists: List<List<Scalar>> = json::read(line.as_bytes(), fault)?;
        let [names, kinds, labels, class_names, ..] = &lists[..] else {
            return Err(fault("it has too few lists"));
        };
        if kinds.len() != features {
            return Err(fault("it does not list each feature"));
        }
        let labels = labels.iter().filter_map(Scalar::id).map(|id| id.nearest);
        Ok(Origin {
            names: texts(names)?,
            kinds: texts(kinds)?,
            classes: Classes {
                labels: memory::collect(labels)?,
                names: texts(class_names)?,
            },
        })
    }

    /// Settles which columns the lists of levels belong to.
    pub fn mark(&self, seen: &mut [Seen]) {
        for (seen, kind) in seen.iter_mut().zip(&self.kinds) {
            seen.has_other_values = kind != "names" && kind != "ordered";
        }
    }

    /// Gives the features their names and kinds back, and returns the classes.
    pub fn restore(self, schema: &mut Schema) -> Result<Classes> {
        for (feature, name) in schema.features.iter_mut().zip(&self.kinds) {
            let mut kinds = [Kind::Number, Kind::Time, Kind::Duration].into_iter();
            if let (Kind::Untyped, Some(kind)) = (&feature.kind, kinds.find(|it| it.name() == name))
            {
                feature.kind = kind;
            }
            if let (Kind::Categorical(Levels::Codes(count)), "ids") = (&feature.kind, &name[..]) {
                let ids = memory::collect((0..*count).map(u32::to_id))?;
                feature.kind = Kind::Categorical(Levels::Ids(ids));
            }
        }
        schema.names = self.names;
        Ok(self.classes)
    }
}

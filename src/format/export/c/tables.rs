//! A model's data as the C arrays that types.c.in describes.

use std::fmt::Display;

use super::literal::{Double, Name};
use crate::data::names::{is_blank, trim};
use crate::data::spelling::{SpelledLevels, Spelling};
use crate::format::export::Text;
use crate::format::list::List;
use crate::model::{Kind, LevelId, Levels, Model, Rule, Schema};
use crate::{Result, memory, sort};

struct Tables<'a> {
    out: &'a mut Text,
    prefix: &'a str,
}

/// The codes and values of the ids that a double can equal, which are all that a row can hold.
fn searchable(ids: &[LevelId]) -> impl Iterator<Item = (u32, f64)> {
    (0..)
        .zip(ids)
        .filter(|(_, id)| id.rest == 0)
        .map(|(code, id)| (code, id.nearest))
}

/// The names that find a level, sorted, each with whether it was trimmed and with its code. As in the
/// library, a level's own name comes before another's without its white space.
fn spellings(names: &[String]) -> Result<Vec<(&str, bool, usize)>> {
    let both = names
        .iter()
        .enumerate()
        .flat_map(|(code, name)| [(&**name, false, code), (trim(name), true, code)]);
    let mut spellings = memory::collect(both)?;
    sort::by(&mut spellings, &Ord::cmp);
    spellings.dedup_by_key(|spelling| spelling.0);
    Ok(spellings)
}

impl<'a> Tables<'a> {
    /// `declaration` has `$` for the prefix.
    fn open(&mut self, declaration: &str) -> Result<()> {
        writeln!(
            self.out,
            "static const {}[] = {{",
            declaration.replace('$', self.prefix)
        )
    }

    fn list(&mut self, declaration: &str, items: impl Iterator<Item: Display>) -> Result<()> {
        self.open(declaration)?;
        for item in items {
            writeln!(self.out, "{item},")?;
        }
        writeln!(self.out, "0}};")
    }

    fn names(&mut self, names: &'a [String]) -> Result<Vec<Name<'a>>> {
        let mut written = memory::with_capacity(names.len())?;
        for name in names {
            written.push(Name::new(self.out, self.prefix, name)?);
        }
        Ok(written)
    }

    fn features(&mut self, schema: &'a Schema) -> Result<()> {
        let (mut levels, mut ids, mut runs) = (List::default(), List::default(), List::default());
        for feature in (0..schema.width()).map(|feature| schema.feature(feature)) {
            let (first_name, first_number) = (levels.len(), ids.len());
            let (kind, count, numbers) = match feature.kind.levels() {
                None => ("NUMERIC", 0, 0),
                Some(Levels::Codes(_)) => ("CODES", 0, 0),
                Some(Levels::Ids(own)) => {
                    searchable(own).try_for_each(|(_, id)| ids.push(Double(id)))?;
                    ("IDS", ids.len() - first_number, ids.len() - first_number)
                }
                Some(Levels::Names(own)) => {
                    for (name, _, code) in spellings(own)? {
                        levels.push((Name::new(self.out, self.prefix, name)?, code))?;
                    }
                    let spelled = SpelledLevels::new(own, Spelling::Number)?;
                    let numbers = (spelled.respellable().iter()).filter(|level| level.0.rest == 0);
                    (numbers.clone()).try_for_each(|level| ids.push(Double(level.0.nearest)))?;
                    (numbers.clone()).try_for_each(|level| ids.push(Double(level.1.into())))?;
                    ("NAMES", own.len(), numbers.count())
                }
            };
            let flags = [
                matches!(feature.kind, Kind::Ordered(_)),
                feature.zero_is_missing,
            ];
            let places = [
                count,
                first_name,
                levels.len() - first_name,
                first_number,
                numbers,
            ];
            runs.push((kind, flags.map(u8::from), places))?;
        }
        let names = self.names(&schema.names)?;

        self.open("struct $_feature $_features")?;
        for (index, (kind, [ordered, zero], places)) in runs.iter().enumerate() {
            let name = names.get(index).map_or(&0 as &dyn Display, |name| name);
            let (prefix, places) = (
                self.prefix,
                places.map(|place| place.to_string()).join(", "),
            );
            writeln!(
                self.out,
                "{{{name}, {prefix}_{kind}, {ordered}, {zero}, {places}}},"
            )?;
        }
        writeln!(self.out, "{{0, 0, 0, 0, 0, 0, 0, 0, 0}}}};")?;
        self.open("struct $_level $_levels")?;
        for (name, code) in levels.iter() {
            writeln!(self.out, "{{{name}, {code}}},")?;
        }
        writeln!(self.out, "{{0, 0}}}};")?;
        let blanks = ('\0'..='\u{ffff}').filter(|&c| is_blank(c));
        let blanks: Vec<_> = blanks.map(String::from).collect();
        self.list(
            "char *const $_blanks",
            blanks.iter().map(|blank| Name::Literal(blank)),
        )?;
        self.list("double $_numbers", ids.iter())
    }

    fn trees(&mut self, model: &Model) -> Result<()> {
        let id_codes = id_codes(&model.schema)?;
        let (mut roots, mut leaves, mut sets) = (List::default(), List::default(), List::default());
        let mut splits = 0;
        self.open("struct $_split $_splits")?;
        for tree in &model.trees {
            let mut places = memory::with_capacity(tree.nodes.len())?;
            for node in &tree.nodes {
                if node.split.is_some() {
                    places.push(splits);
                    splits += 1;
                } else {
                    let (first, values) = (leaves.len() as i64, tree.values(places.len()));
                    (values.iter()).try_for_each(|&value| leaves.push(Double(value)))?;
                    places.push(-1 - first);
                }
            }
            roots.push(places[0])?;
            for split in tree.nodes.iter().flat_map(|node| &node.split) {
                let feature = split.feature;
                let listed = id_codes[feature as usize].as_deref();
                let threshold = Double(match &split.rule {
                    Rule::AtMost(threshold) => listed.map_or(*threshold, |listed| {
                        listed.partition_point(|&code| f64::from(code) <= *threshold) as f64 - 0.5
                    }),
                    Rule::Levels(codes) => add_set(&mut sets, codes, listed)?,
                });
                let [left, right] = split.children.map(|child| places[child as usize]);
                let missing_left = u8::from(split.missing_left);
                writeln!(
                    self.out,
                    "{{{threshold},{feature},{left},{right},{missing_left}}},"
                )?;
            }
        }
        writeln!(self.out, "{{0, 0, 0, 0, 0}}}};")?;
        self.list("double $_sets", sets.iter())?;
        self.list("double $_leaves", leaves.iter())?;
        self.list("$_index $_roots", roots.iter())
    }
}

/// For each feature with ids, the model's codes of those that the C file lists.
fn id_codes(schema: &Schema) -> Result<Vec<Option<Vec<u32>>>> {
    let mut all = memory::filled(schema.width(), None)?;
    for (codes, feature) in all.iter_mut().zip(&schema.features) {
        if let Some(Levels::Ids(ids)) = feature.kind.levels() {
            *codes = Some(memory::collect(searchable(ids).map(|(code, _)| code))?);
        }
    }
    Ok(all)
}

/// Appends a count and the codes, renumbered by their place in `listed`, and returns the start.
fn add_set(sets: &mut List<u32>, codes: &[u32], listed: Option<&[u32]>) -> Result<f64> {
    let start = sets.len();
    sets.push(0)?;
    for &code in codes {
        if let Ok(place) = listed.map_or(Ok(code as usize), |listed| listed.binary_search(&code)) {
            sets.push(place as u32)?;
        }
    }
    sets.0[start] = (sets.len() - start - 1) as u32;
    Ok(start as f64)
}

pub fn write<'a>(out: &'a mut Text, model: &'a Model, prefix: &'a str) -> Result<()> {
    let mut tables = Tables { out, prefix };
    tables.features(&model.schema)?;
    let names = tables.names(model.classes.as_ref().map_or(&[], |classes| &classes.names))?;
    tables.list("char *const $_class_names", names.iter())?;
    if let Some(classes) = &model.classes {
        tables.list(
            "double $_labels",
            classes.labels.iter().copied().map(Double),
        )?;
    }
    tables.list("double $_start", model.start.iter().copied().map(Double))?;
    tables.trees(model)
}

//! What follows LightGBM's trees: the training parameters, and the line that Python adds.

use crate::Result;
use crate::format::import::damaged;
use crate::format::list::List;

pub struct Tail<'a> {
    /// Lines such as `[alpha: 0.9]`.
    parameters: List<&'a str>,
    /// JSON.
    pub pandas_categorical: &'a str,
}

impl<'a> Tail<'a> {
    pub fn read(lines: impl Iterator<Item = &'a str>) -> Result<Self> {
        let (mut parameters, mut json, mut in_parameters) = (List::default(), "null", false);
        for line in lines {
            match line {
                "parameters:" => in_parameters = true,
                "end of parameters" => in_parameters = false,
                _ if in_parameters => parameters.push(line)?,
                _ => json = line.strip_prefix("pandas_categorical:").unwrap_or(json),
            }
        }
        if in_parameters {
            return Err(damaged("it stops before \"end of parameters\""));
        }
        Ok(Tail {
            parameters,
            pandas_categorical: json,
        })
    }

    pub fn parameter(&self, name: &str) -> Option<&'a str> {
        self.parameters.iter().find_map(|line| {
            let (key, value) = line.strip_prefix('[')?.strip_suffix(']')?.split_once(':')?;
            (key == name).then_some(value.trim_ascii())
        })
    }
}

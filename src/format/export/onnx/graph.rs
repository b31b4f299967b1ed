//! A `GraphProto` that grows one operator at a time.

use std::cell::{Cell, RefCell};

use super::proto::{Attribute, Message, Tensor, matrix_info};
use crate::{Result, memory};

/// The domain of the operators for trees and categories.
pub const ML: &str = "ai.onnx.ml";

/// Values are known by name. Methods take `&self`, so that a formula can nest its calls.
pub struct Graph<'a> {
    message: RefCell<Message>,
    /// The names of inputs that the model's features give, sorted.
    taken: Vec<&'a str>,
    values: Cell<usize>,
}

impl<'a> Graph<'a> {
    pub fn new(taken: &'a [String]) -> Result<Self> {
        let mut taken = memory::collect(taken.iter().map(String::as_str))?;
        taken.sort_unstable();
        let mut message = Message::default();
        message.text(2, "gboost")?;
        Ok(Graph {
            message: message.into(),
            taken,
            values: 0.into(),
        })
    }

    pub fn finish(self) -> Message {
        self.message.into_inner()
    }

    /// A name of ours, with underscores after it if a feature has it.
    pub fn unique(&self, name: &str) -> String {
        let mut name = name.to_owned();
        while self.taken.binary_search(&name.as_str()).is_ok() {
            name.push('_');
        }
        name
    }

    fn fresh(&self) -> Result<String> {
        memory::expect_small_allocations()?;
        let number = self.values.replace(self.values.get() + 1);
        Ok(self.unique(&format!("gboost{number}")))
    }

    fn add(&self, field: u64, fill: &dyn Fn(&mut Message) -> Result<()>) -> Result<()> {
        self.message.borrow_mut().nest(field, fill)
    }

    pub fn input(&self, name: String, data_type: u64, width: usize) -> Result<String> {
        self.add(11, &|info| matrix_info(info, &name, data_type, width))?;
        Ok(name)
    }

    pub fn output(&self, name: &str, value: &str, data_type: u64, width: usize) -> Result<()> {
        let name = self.unique(name);
        self.node("Identity", &[value], &[], &[&name])?;
        self.add(12, &|info| matrix_info(info, &name, data_type, width))
    }

    pub fn constant(&self, tensor: Tensor<'_>) -> Result<String> {
        let name = self.fresh()?;
        self.add(5, &|out| {
            tensor.write(out).and_then(|()| out.text(8, &name))
        })?;
        Ok(name)
    }

    pub fn number(&self, value: f64) -> Result<String> {
        self.constant(Tensor::Doubles(&[value]))
    }

    fn node(
        &self,
        operator: &str,
        inputs: &[&str],
        attributes: &[(&str, Attribute<'_>)],
        outputs: &[&str],
    ) -> Result<()> {
        self.add(1, &|node| {
            inputs.iter().try_for_each(|name| node.text(1, name))?;
            outputs.iter().try_for_each(|name| node.text(2, name))?;
            node.text(4, operator)?;
            for (name, value) in attributes {
                node.nest(5, &|out| value.write(name, out))?;
            }
            let is_ml = matches!(operator, "LabelEncoder" | "TreeEnsembleRegressor");
            node.text(7, if is_ml { ML } else { "" })
        })
    }

    /// Applies an operator with attributes, and names its first result.
    pub fn apply_with(
        &self,
        operator: &str,
        inputs: &[&str],
        attributes: &[(&str, Attribute<'_>)],
    ) -> Result<String> {
        let (result, indices) = (self.fresh()?, self.fresh()?);
        let results = if operator == "TopK" { 2 } else { 1 };
        self.node(
            operator,
            inputs,
            attributes,
            &[&*result, &indices][..results],
        )?;
        Ok(result)
    }

    pub fn apply(&self, operator: &str, inputs: &[&str]) -> Result<String> {
        self.apply_with(operator, inputs, &[])
    }

    /// Applies an operator to a value and a number.
    pub fn with_number(&self, operator: &str, value: &str, number: f64) -> Result<String> {
        self.apply(operator, &[value, &self.number(number)?])
    }

    /// Applies an operator along each row.
    pub fn by_row(&self, operator: &str, inputs: &[&str]) -> Result<String> {
        self.apply_with(operator, inputs, &[("axis", Attribute::Int(1))])
    }

    pub fn cast(&self, value: &str, data_type: u64) -> Result<String> {
        self.apply_with("Cast", &[value], &[("to", Attribute::Int(data_type))])
    }

    /// One column of a matrix, as a matrix.
    pub fn column(&self, matrix: &str, index: usize) -> Result<String> {
        let index = self.constant(Tensor::Ints(&[index as u32]))?;
        self.by_row("Gather", &[matrix, &index])
    }
}

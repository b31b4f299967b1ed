//! The few messages of onnx.proto that a graph needs, in the wire format of Protocol Buffers.

use crate::Result;
use crate::format::export::Text;

/// Values of `TensorProto.DataType`.
pub const INT64: u64 = 7;
pub const STRING: u64 = 8;
pub const DOUBLE: u64 = 11;

/// A message that is being written. Fields are given by number.
#[derive(Default)]
pub struct Message(pub Text);

impl Message {
    pub fn varint(&mut self, mut value: u64) -> Result<()> {
        while value >= 0x80 {
            self.0.push(&[value as u8 | 0x80])?;
            value >>= 7;
        }
        self.0.push(&[value as u8])
    }

    pub fn int(&mut self, field: u64, value: u64) -> Result<()> {
        self.varint(field << 3)?;
        self.varint(value)
    }

    pub fn bytes(&mut self, field: u64, bytes: &[u8]) -> Result<()> {
        self.varint(field << 3 | 2)?;
        self.varint(bytes.len() as u64)?;
        self.0.push(bytes)
    }

    pub fn text(&mut self, field: u64, text: &str) -> Result<()> {
        self.bytes(field, text.as_bytes())
    }

    /// Adds the message, or the packed list, that `fill` writes.
    pub fn nest(&mut self, field: u64, fill: &dyn Fn(&mut Message) -> Result<()>) -> Result<()> {
        let mut inner = Message::default();
        fill(&mut inner)?;
        self.bytes(field, &inner.0.bytes)
    }

    fn ints(&mut self, field: u64, values: &[u32]) -> Result<()> {
        self.nest(field, &|list| {
            (values.iter()).try_for_each(|&value| list.varint(value.into()))
        })
    }
}

/// A tensor of one dimension.
#[derive(Clone, Copy)]
pub enum Tensor<'a> {
    Doubles(&'a [f64]),
    Ints(&'a [u32]),
    Texts(&'a [String]),
}

impl Tensor<'_> {
    /// Writes the fields of a `TensorProto`, but for its name.
    pub fn write(self, out: &mut Message) -> Result<()> {
        let (len, data_type) = match self {
            Tensor::Doubles(values) => (values.len(), DOUBLE),
            Tensor::Ints(values) => (values.len(), INT64),
            Tensor::Texts(values) => (values.len(), STRING),
        };
        out.int(1, len as u64)?;
        out.int(2, data_type)?;
        match self {
            Tensor::Doubles(values) => out.nest(10, &|list| {
                (values.iter()).try_for_each(|value| list.0.push(&value.to_le_bytes()))
            }),
            Tensor::Ints(values) => out.ints(7, values),
            Tensor::Texts(values) => values.iter().try_for_each(|text| out.text(6, text)),
        }
    }
}

/// The value of an operator's attribute.
#[derive(Clone, Copy)]
pub enum Attribute<'a> {
    Int(u64),
    Ints(&'a [u32]),
    Words(&'a [&'a str]),
    Tensor(Tensor<'a>),
}

impl Attribute<'_> {
    /// Writes an `AttributeProto`.
    pub fn write(self, name: &str, out: &mut Message) -> Result<()> {
        out.text(1, name)?;
        let attribute_type = match self {
            Attribute::Int(value) => out.int(3, value).map(|()| 2),
            Attribute::Tensor(tensor) => out.nest(5, &|out| tensor.write(out)).map(|()| 4),
            Attribute::Ints(values) => out.ints(8, values).map(|()| 7),
            Attribute::Words(words) => {
                (words.iter().try_for_each(|it| out.text(9, it))).map(|()| 8)
            }
        }?;
        out.int(20, attribute_type)
    }
}

/// Writes the `ValueInfoProto` of a matrix with any number of rows.
pub fn matrix_info(out: &mut Message, name: &str, data_type: u64, width: usize) -> Result<()> {
    let shape = |shape: &mut Message| {
        shape.nest(1, &|rows| rows.text(2, "rows"))?;
        shape.nest(1, &|columns| columns.int(1, width as u64))
    };
    let tensor = |tensor: &mut Message| {
        tensor.int(1, data_type)?;
        tensor.nest(2, &shape)
    };
    out.text(1, name)?;
    out.nest(2, &|any_type| any_type.nest(1, &tensor))
}

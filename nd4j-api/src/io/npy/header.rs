//! The start of a `.npy` file: a signature, a version, and a Python dictionary.

use nd4j_buffer::{DataType, Endian};

use super::{MAX_HEADER_BYTES, descr};
use crate::io::binary::Input;
use crate::io::error::{check_limit, excerpt, invalid, unsupported};
use crate::{Error, Layout, Order, Result};

const SIGNATURE: [u8; 6] = *b"\x93NUMPY";

/// The elements start at a multiple of this.
const ALIGNMENT: usize = 64;

/// NumPy leaves room for the slowest axis to grow to this many digits.
const GROWTH_DIGITS: usize = 21;

#[derive(Debug)]
pub(super) struct Header {
    pub(super) dtype: DataType,
    pub(super) endian: Endian,
    pub(super) layout: Layout,
    /// Where the elements start, in bytes.
    pub(super) size: u64,
}

impl Header {
    pub(super) fn read(input: &mut Input<'_>, wanted: Option<DataType>) -> Result<Self> {
        match input.array("the signature")? {
            SIGNATURE => {}
            [0x80, 2..=5, ..] => return Err(unsupported("this is a Python pickle, not a .npy")),
            start => {
                let text = "this is not a .npy file: it does not start with \\x93NUMPY";
                return Err(input.foreign(&start, invalid(text)));
            }
        }
        let (prefix, len) = match input.array("the version")? {
            [1, 0] => (10, u16::from_le_bytes(input.array("the header's size")?).into()),
            [2 | 3, 0] => (12, u32::from_le_bytes(input.array("the header's size")?).into()),
            [major, minor] => {
                return Err(unsupported(format!("version {major}.{minor} is not 1.0, 2.0 or 3.0")));
            }
        };
        check_limit("the header", len, MAX_HEADER_BYTES)?;
        let bytes = input.bytes("the header", len)?;
        Parser { rest: &String::from_utf8_lossy(&bytes) }.dictionary(prefix + len, wanted)
    }
}

/// The header that NumPy would write. Version 1.0 has room for every shape.
pub(super) fn encode(
    dtype: DataType,
    endian: Endian,
    shape: &[usize],
    order: Order,
) -> Result<Vec<u8>> {
    let code = descr::code(dtype)?;
    let mark = match endian {
        _ if dtype.size() == 1 => '|',
        Endian::Little => '<',
        Endian::Big => '>',
    };
    let lengths: Vec<_> = shape.iter().map(usize::to_string).collect();
    let tuple = lengths.join(", ") + if shape.len() == 1 { "," } else { "" };
    let (fortran, slowest) = match order {
        Order::RowMajor => ("False", lengths.first()),
        Order::ColumnMajor => ("True", lengths.last()),
    };
    let text =
        format!("{{'descr': '{mark}{code}', 'fortran_order': {fortran}, 'shape': ({tuple}), }}");
    let prefix = SIGNATURE.len() + 4;
    let room = slowest.map_or(0, |digits| GROWTH_DIGITS - digits.len());
    let len = (prefix + text.len() + room + 2).next_multiple_of(ALIGNMENT) - prefix;
    let text = format!("{text:<0$}\n", len - 1);
    Ok([&SIGNATURE[..], &[1, 0], &(len as u16).to_le_bytes(), text.as_bytes()].concat())
}

/// Reads just the literals that a numeric array's header has, so it never recurses or backtracks.
struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn dictionary(mut self, size: u64, wanted: Option<DataType>) -> Result<Header> {
        let (mut descr, mut order, mut shape) = (None, None, None);
        self.list("{", "}", |this| {
            let key = this.string()?;
            this.expect(":")?;
            match key {
                "descr" if descr.is_none() => descr = Some(this.descr(wanted)?),
                "fortran_order" if order.is_none() => order = Some(this.order()?),
                "shape" if shape.is_none() => shape = Some(this.shape()?),
                _ => return Err(invalid(format!("the header has a stray key {}", excerpt(key)))),
            }
            Ok(())
        })?;
        if !self.rest.trim().is_empty() {
            return Err(self.expected("nothing more"));
        }
        let missing = |key| invalid(format!("the header has no '{key}'"));
        let (dtype, endian) = descr.ok_or_else(|| missing("descr"))?;
        let order = order.ok_or_else(|| missing("fortran_order"))?;
        let layout = Layout::dense(shape.ok_or_else(|| missing("shape"))?, order)?;
        Ok(Header { dtype, endian, layout, size })
    }

    fn descr(&mut self, wanted: Option<DataType>) -> Result<(DataType, Endian)> {
        if self.eat("[") || self.eat("(") {
            return Err(unsupported(
                "the array is structured, a record of named fields in each element: in Python, save \
                 each field as `a[name]`, or all as one array with \
                 `numpy.lib.recfunctions.structured_to_unstructured(a)`",
            ));
        }
        descr::parse(self.string()?, wanted)
    }

    fn order(&mut self) -> Result<Order> {
        if self.eat("True") {
            return Ok(Order::ColumnMajor);
        }
        self.expect("False").map(|()| Order::RowMajor)
    }

    fn shape(&mut self) -> Result<Vec<usize>> {
        let mut shape = Vec::new();
        self.list("(", ")", |this| {
            let text = this.rest.trim_start();
            let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
            let len = text[..text.len() - rest.len()].parse();
            shape.push(len.map_err(|_| this.expected("the length of an axis"))?);
            // Python 2 marks its long integers.
            this.rest = rest.strip_prefix('L').unwrap_or(rest);
            Ok(())
        })?;
        Ok(shape)
    }

    /// Items between brackets, each but perhaps the last followed by a comma.
    fn list(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect(open)?;
        while !self.eat(close) {
            item(self)?;
            if !self.eat(",") {
                return self.expect(close);
            }
        }
        Ok(())
    }

    fn string(&mut self) -> Result<&'a str> {
        let text = self.rest.trim_start();
        let text = text.strip_prefix('u').unwrap_or(text);
        let quoted = |quote: char| text.strip_prefix(quote)?.split_once(quote);
        let (string, rest) =
            quoted('\'').or_else(|| quoted('"')).ok_or_else(|| self.expected("a string"))?;
        self.rest = rest;
        Ok(string)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn expected(&self, what: &str) -> Error {
        invalid(format!("the header should have {what} where it has {}", excerpt(self.rest.trim())))
    }
}

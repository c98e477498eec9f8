//! An array: a buffer of shape info, then a buffer of elements in the order that the strides give.

use std::cmp::Reverse;
use std::io::Write;

use nd4j_buffer::{BufferRead, DataType, Endian};

use super::buffer::{self, Header};
use crate::io::binary::Input;
use crate::io::error::{invalid, unsupported};
use crate::io::stored::{Elements, Stored, check_dtype};
use crate::{Layout, MAX_RANK, Order, Result};

/// Flags in the shape info.
const SPARSE: i64 = 2;
const COMPRESSED: i64 = 4;
const EMPTY: i64 = 8;

pub(in crate::io) fn read(mut input: Input<'_>, wanted: Option<DataType>) -> Result<Stored> {
    let layout = match input.array("a buffer's mode")? {
        [0, 0] => read_oldest_layout(&mut input)?,
        start => read_shape_info(&Header::read_after(start, &mut input)?, &mut input)?,
    };
    let header = Header::read(&mut input)?;
    check_dtype(wanted, header.dtype)?;
    if header.len != layout.len() || layout.span().end > header.len || layout.may_overlap() {
        let count = header.len;
        return Err(invalid(format!("{layout:?} does not use each of {count} elements once")));
    }
    Ok(Stored { buffer: header.elements(&mut input)?, layout })
}

/// The rank, the shape, the strides, flags, an element-wise stride, and a letter for the order.
fn read_shape_info(header: &Header, input: &mut Input<'_>) -> Result<Layout> {
    let (dtype, len) = (header.dtype, header.len);
    if !matches!(dtype, DataType::I32 | DataType::I64) || len < 4 || !len.is_multiple_of(2) {
        return Err(invalid(format!(
            "{len} elements of {dtype} are no shape info: a lone buffer?"
        )));
    }
    check_rank(len / 2 - 2)?;
    let info = header.elements(input)?.to_vec_as::<i64>()?;
    let rank = len / 2 - 2;
    let flags = if header.current { info[len - 3] } else { 0 };
    if flags & (SPARSE | COMPRESSED) != 0 {
        return Err(unsupported("the array is sparse or compressed"));
    }
    match info[0] {
        // Native code pads the shape info of a scalar to that of a vector.
        0 if rank <= 1 && flags & EMPTY != 0 => layout(&[0, 1]),
        0 if rank <= 1 => layout(&[]),
        stated if stated == rank as i64 => layout(&info[1..len - 3]),
        stated => Err(invalid(format!("shape info of {len} entries cannot have rank {stated}"))),
    }
}

/// What stood in place of shape info until early 2016. The rank's two high bytes have been read.
fn read_oldest_layout(input: &mut Input<'_>) -> Result<Layout> {
    let rank = usize::from(u16::from_be_bytes(input.array("the rank")?));
    check_rank(rank)?;
    let axes = input.elements(DataType::I32, 2 * rank, Endian::Big)?.to_vec_as::<i64>()?;
    match (buffer::name(input)?.as_str(), buffer::name(input)?.as_str()) {
        (_, "real") => layout(&axes),
        (_, "complex") => Err(unsupported("the array has the complex layout of 2015")),
        _ => Err(invalid("this is not ND4J's binary format")),
    }
}

fn check_rank(rank: usize) -> Result<()> {
    if rank > MAX_RANK {
        return Err(unsupported(format!("rank {rank} is above the limit of {MAX_RANK}")));
    }
    Ok(())
}

/// The layout with the lengths and then the strides in `axes`.
fn layout(axes: &[i64]) -> Result<Layout> {
    let (shape, strides) = axes.split_at(axes.len() / 2);
    let bad = |_| invalid(format!("shape {shape:?} with strides {strides:?} is impossible"));
    let shape = shape.iter().map(|&len| usize::try_from(len).map_err(bad));
    let strides = strides.iter().map(|&stride| isize::try_from(stride).map_err(bad));
    let shape = shape.collect::<Result<Vec<_>>>()?;
    let strides = strides.collect::<Result<Vec<_>>>()?;
    if shape.contains(&0) {
        return Layout::dense(shape, Order::RowMajor);
    }
    // The stride of an axis of length 1 means nothing, and may be anything.
    let strides = shape.iter().zip(strides).map(|(&len, stride)| if len == 1 { 1 } else { stride });
    Layout::new(&shape[..], &strides.collect::<Vec<_>>(), 0)
}

pub(in crate::io) fn write(array: Elements<'_>, out: &mut dyn Write) -> Result<()> {
    let (_, type_bits) = buffer::describe(array.dtype())?;
    let (layout, order) = (array.layout(), array.order());
    let shape = layout.shape();
    let axes = storage_axes(layout, order);
    let packed = Layout::packed(shape, axes.iter().rev().copied());
    // ND4J gives both axes of a row or a column vector the stride 1.
    let strides = if shape.len() == 2 && shape.contains(&1) { &[1, 1] } else { packed.strides() };

    let mut info = vec![shape.len() as i64];
    info.extend(shape.iter().map(|&len| len as i64));
    info.extend(strides.iter().map(|&stride| stride as i64));
    info.push(type_bits | if layout.is_empty() { EMPTY } else { 0 });
    info.push(packed.is_contiguous(order).into());
    info.push(if order == Order::RowMajor { b'c' } else { b'f' }.into());
    buffer::write(out, info.as_slice().into())?;
    array.permuted(&axes, &mut |elements| buffer::write(out, elements))
}

/// The axes from slowest to fastest: as they lie if that leaves no gaps, or else in `order`.
fn storage_axes(layout: &Layout, order: Order) -> Vec<usize> {
    let mut axes: Vec<_> = (0..layout.rank()).collect();
    let dense = layout.span().len() == layout.len() && !layout.may_overlap();
    if order == Order::ColumnMajor {
        axes.reverse();
    } else if dense && !layout.is_contiguous(order) && layout.strides().iter().all(|&s| s >= 0) {
        axes.sort_by_key(|&axis| Reverse(layout.strides()[axis]));
    }
    axes
}

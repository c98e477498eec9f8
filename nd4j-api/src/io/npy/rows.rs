//! Reading and writing some of a file's rows.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use nd4j_buffer::{Access, DataType, Element, Endian};
use tempfile::TempPath;

use super::header::{self, Header};
use crate::io::binary::{Input, write_elements};
use crate::io::error::unsupported;
use crate::io::file::{Place, buffered};
use crate::io::stored::{Elements, Source, Stored, Target, check_dtype};
use crate::{Backend, Error, INDArray, Layout, NdArray, Order, Result, Shape};

/// An open `.npy` file, whose rows are read and written without the rest being touched.
///
/// A row is an index of the first axis. Several processes may write different rows of one file.
///
/// ```
/// # use nd4j_api::doctest::*;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("large.npy");
/// use nd4j_api::io::{Access, npy::NpyFile};
///
/// let mut file = NpyFile::create(&path, DataType::I32, [1000, 2])?;
/// file.write_rows(998, &array![[1, 2]])?;
/// file.finish()?;
/// let last: Array<i32> = NpyFile::open(&path, Access::ReadOnly)?.read_rows(998..1000)?;
/// assert_eq!(last, array![[1, 2], [0, 0]]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct NpyFile {
    file: File,
    header: Header,
    path: PathBuf,
    /// Where a new file goes when it is finished, and its name until then.
    pending: Option<(Place, TempPath)>,
}

impl NpyFile {
    /// Opens a file, and reads its header.
    ///
    /// # Errors
    /// It cannot be opened for `access`, is not a whole `.npy` file, or has rank 0.
    pub fn open(path: impl AsRef<Path>, access: Access) -> Result<Self> {
        let path = path.as_ref();
        let file = File::options().read(true).write(access == Access::ReadWrite).open(path);
        let opened = file.map_err(Error::from).and_then(|file| Self::new(file, path, None));
        opened.map_err(|error| error.within("open_npy").at(path.display()))
    }

    /// Makes a row-major file of zeros, which takes the place of `path` at [`finish`](Self::finish). Dropped
    /// before that, it leaves nothing.
    ///
    /// # Errors
    /// The elements are `bf16`, the rank is 0, the shape is too large, or the file cannot be made.
    pub fn create(path: impl AsRef<Path>, dtype: DataType, shape: impl Shape) -> Result<Self> {
        let create = |path: &Path, shape: &[usize]| {
            let bytes = dtype.byte_len(Layout::row_major(shape)?.len())?;
            let header = header::encode(dtype, Endian::Little, shape, Order::RowMajor)?;
            let place =
                Place::find(path)?.map_err(|_| unsupported("a pipe or a device has no rows"))?;
            let (mut file, name) = place.temporary()?;
            file.write_all(&header)?;
            file.set_len(header.len() as u64 + bytes as u64)?;
            file.rewind()?;
            Self::new(file, path, Some((place, name)))
        };
        let path = path.as_ref();
        create(path, shape.as_shape())
            .map_err(|error| error.within("create_npy").at(path.display()))
    }

    fn new(mut file: File, path: &Path, pending: Option<(Place, TempPath)>) -> Result<Self> {
        let mut input = Input::of_file(&mut file)?;
        let header = Header::read(&mut input, None)?;
        input.check_left("the elements", header.dtype.byte_len(header.layout.len())? as u64)?;
        if header.layout.rank() == 0 {
            return Err(unsupported("an array of rank 0 has no rows"));
        }
        Ok(Self { file, header, path: path.into(), pending })
    }

    /// The element type.
    pub fn dtype(&self) -> DataType {
        self.header.dtype
    }

    /// The shape of the whole array.
    pub fn shape(&self) -> &[usize] {
        self.header.layout.shape()
    }

    /// Where the file is now, which for a new one is a temporary name. Other writers open this.
    pub fn path(&self) -> &Path {
        self.pending.as_ref().map_or(&self.path, |(_, name)| name)
    }

    /// Reads some rows, in the file's order.
    ///
    /// # Errors
    /// The elements are not of type `T`, a row does not exist, or reading fails.
    pub fn read_rows<T: Element, B: Backend + Default>(
        &mut self,
        rows: Range<usize>,
    ) -> Result<NdArray<T, B>> {
        let read = self.read(T::DTYPE, rows).and_then(NdArray::from_stored);
        read.map_err(|error| error.within("read_rows").at(self.path.display()))
    }

    fn read(&self, dtype: DataType, rows: Range<usize>) -> Result<Stored> {
        let (layout, _, mut pieces) = self.locate(dtype, rows)?;
        let bytes = dtype.byte_len(layout.len())? as u64;
        let buffer = Input::new(&mut pieces, Some(bytes)).elements(
            dtype,
            layout.len(),
            self.header.endian,
        )?;
        Ok(Stored { buffer, layout })
    }

    /// Writes `rows`, from the row `start` on.
    ///
    /// # Errors
    /// Their type or their other axes are not the file's, a row does not exist, or writing fails.
    pub fn write_rows(&mut self, start: usize, rows: &impl INDArray) -> Result<()> {
        let written = self.write(start, rows.to_elements());
        written.map_err(|error| error.within("write_rows").at(self.path.display()))
    }

    fn write(&self, start: usize, rows: Elements<'_>) -> Result<()> {
        let shape = rows.layout().shape();
        if shape.get(1..) != self.shape().get(1..) {
            return Err(Error::mismatch(
                "write",
                self.shape(),
                shape,
                "only the first axis may differ",
            ));
        }
        let (_, order, pieces) =
            self.locate(rows.dtype(), start..start.saturating_add(shape[0]))?;
        buffered(pieces, |out| {
            rows.in_order(order, &mut |run| write_elements(out, run, self.header.endian))
        })
    }

    /// The layout and order of `rows` alone, and their bytes.
    fn locate(&self, dtype: DataType, rows: Range<usize>) -> Result<(Layout, Order, Pieces<'_>)> {
        check_dtype(Some(dtype), self.dtype())?;
        let (whole, size) = (&self.header.layout, dtype.size() as u64);
        if rows.start > rows.end || rows.end > self.shape()[0] {
            return Err(Error::shape("rows", self.shape(), format!("has no rows {rows:?}")));
        }
        let order =
            if whole.is_contiguous(Order::RowMajor) { Order::RowMajor } else { Order::ColumnMajor };
        let layout = Layout::dense([&[rows.len()], &self.shape()[1..]].concat(), order)?;
        let (all, step) =
            (self.shape()[0] as u64, whole.len().checked_div(self.shape()[0]).unwrap_or(0));
        // Row-major rows are one piece. Column-major ones are a piece of each column.
        let row = if order == Order::RowMajor { step as u64 * size } else { size };
        let next = self.header.size + rows.start as u64 * row;
        Ok((
            layout,
            order,
            Pieces {
                file: &self.file,
                next,
                period: all * row,
                len: rows.len() as u64 * row,
                left: 0,
            },
        ))
    }

    /// Waits until what was written has reached the storage, and puts a new file in its place.
    ///
    /// # Errors
    /// The system reports a failure.
    pub fn finish(self) -> Result<()> {
        let Self { file, path, pending, .. } = self;
        let synced = file.sync_all().map_err(Error::from);
        let placed = synced.and_then(|()| pending.map_or(Ok(()), |(place, name)| place.take(name)));
        placed.map_err(|error| error.within("finish").at(path.display()))
    }
}

/// Evenly spaced pieces of a file, as one stream.
struct Pieces<'a> {
    file: &'a File,
    next: u64,
    period: u64,
    len: u64,
    /// Of the present piece.
    left: u64,
}

impl Pieces<'_> {
    /// Has `transfer` move up to `wanted` bytes within one piece.
    fn step(
        &mut self,
        wanted: usize,
        transfer: impl FnOnce(&File, usize) -> io::Result<usize>,
    ) -> io::Result<usize> {
        if self.left == 0 {
            self.file.seek(SeekFrom::Start(self.next))?;
            (self.next, self.left) = (self.next + self.period, self.len);
        }
        let moved = transfer(self.file, self.left.min(wanted as u64) as usize)?;
        self.left -= moved as u64;
        Ok(moved)
    }
}

impl Read for Pieces<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.step(bytes.len(), |mut file, count| file.read(&mut bytes[..count]))
    }
}

impl Write for Pieces<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.step(bytes.len(), |mut file, count| file.write(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

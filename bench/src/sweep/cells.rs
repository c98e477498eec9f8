//! The sweep's cells: every operation, on some element types and layouts, at every size.

use anyhow::{Result, ensure};

use crate::protocol::{Operands, Task};

pub(super) struct Size {
    pub(super) name: &'static str,
    matrix: [usize; 2],
    images: [usize; 4],
}

/// Powers of ten, with steps between them where threads start.
const SIZES: &[Size] = &[
    Size { name: "1", matrix: [1, 1], images: [1, 1, 1, 1] },
    Size { name: "10", matrix: [2, 5], images: [1, 2, 1, 5] },
    Size { name: "100", matrix: [10, 10], images: [1, 4, 5, 5] },
    Size { name: "1k", matrix: [25, 40], images: [1, 10, 10, 10] },
    Size { name: "10k", matrix: [100, 100], images: [1, 16, 25, 25] },
    Size { name: "30k", matrix: [150, 200], images: [3, 16, 25, 25] },
    Size { name: "100k", matrix: [250, 400], images: [2, 20, 50, 50] },
    Size { name: "300k", matrix: [500, 600], images: [3, 40, 50, 50] },
    Size { name: "1M", matrix: [1000, 1000], images: [10, 40, 50, 50] },
    Size { name: "10M", matrix: [2500, 4000], images: [25, 64, 50, 125] },
];

/// Each family, its operations on every layout, and those on contiguous operands alone. The latter
/// reach strided operands by the same path as one of the former.
const FAMILIES: &[(&str, &str, &str)] = &[
    ("arithmetic", "add scale", "multiply divide remainder floor_divide"),
    ("comparison", "less", ""),
    ("where", "where", ""),
    ("cast", "to_float", "to_i32"),
    (
        "transcendental",
        "exp",
        "sqrt cbrt exp2 expm1 log log2 log10 log1p pow sin cos tan asin acos atan atan2 sinh cosh tanh \
         asinh acosh atanh sigmoid erf erfc lgamma digamma hypot logaddexp",
    ),
    ("special", "", "gamma erfinv ndtr ndtri logit i0 xlogy gammainc"),
    ("reduction", "sum sum_axis0 sum_axis1 max", "mean norm count_nonzero"),
    ("argmax", "argmax", ""),
    ("variance", "var", ""),
    ("statistics", "median_axis1 nanmean_axis0", "median histogram"),
    ("rows", "less_row_max", "segment_sum"),
    ("softmax", "softmax", ""),
    ("layers", "layer_norm", "gelu"),
    ("signals", "rfft_axis1", "convolve interp trapezoid"),
    ("scan", "cumsum_axis1", "cumsum_axis0"),
    ("sort", "sort", ""),
    ("gather", "take_rows", "take_columns"),
    ("scatter", "", "add_at"),
    ("concat", "concat", ""),
    ("product", "matvec skinny", ""),
    ("permute", "copy", "nchw_to_nhwc"),
];

const LAYOUTS: [&str; 4] = ["contiguous", "transposed", "reversed", "broadcast"];

/// The other element types, and the operations that sample them on contiguous operands.
const SAMPLES: &[(&str, &str)] = &[
    ("f16", "add to_float exp sum_axis1"),
    ("bf16", "add to_float exp sum_axis1"),
    ("u8", "count_nonzero add less to_float sum_axis1 max sort"),
    ("i64", "count_nonzero add floor_divide less to_float sum_axis1 max sort"),
    ("c64", "add multiply exp sum_axis1 matvec"),
];

#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub(super) family: &'static str,
    pub(super) operation: &'static str,
    pub(super) dtype: &'static str,
    pub(super) layout: &'static str,
    pub(super) size: &'static Size,
}

impl Cell {
    pub(super) fn elements(&self) -> usize {
        self.size.matrix.iter().product()
    }

    /// What the cells that differ only in size share.
    pub(super) fn series(&self) -> String {
        format!("{} {} {}", self.operation, self.dtype, self.layout)
    }

    /// Also the filter that picks this cell.
    pub(super) fn name(&self) -> String {
        format!("{} {}", self.series(), self.size.name)
    }

    pub(super) fn tolerance(&self) -> f64 {
        match self.dtype {
            "bf16" => 1e-2,
            "f16" => 2e-3,
            "f32" => 1e-4,
            _ => 1e-10,
        }
    }

    pub(super) fn task(&self) -> Task {
        let (dtype, layout) = (self.dtype.into(), self.layout.into());
        let operands =
            Operands { dtype, layout, shape: self.size.matrix, images: self.size.images };
        Task::Cell { operation: self.operation.into(), operands }
    }

    /// The cell's terms, by kind.
    fn terms(&self) -> [[&'static str; 2]; 4] {
        [[self.family, self.operation], [self.dtype; 2], [self.layout; 2], [self.size.name; 2]]
    }
}

/// Every cell. Those with the same operands are adjacent, so that contenders can keep them.
fn all() -> Vec<Cell> {
    let mut cells = Vec::new();
    let mut add = |dtype, layout, only: Option<&str>| {
        for size in SIZES {
            for &(family, anywhere, contiguous) in FAMILIES {
                let contiguous = if layout == LAYOUTS[0] { contiguous } else { "" };
                for operation in anywhere.split_whitespace().chain(contiguous.split_whitespace()) {
                    if only.is_none_or(|names| names.split(' ').any(|name| name == operation)) {
                        cells.push(Cell { family, operation, dtype, layout, size });
                    }
                }
            }
        }
    };
    for dtype in ["f32", "f64"] {
        LAYOUTS.into_iter().for_each(|layout| add(dtype, layout, None));
    }
    SAMPLES.iter().for_each(|&(dtype, operations)| add(dtype, LAYOUTS[0], Some(operations)));
    cells
}

/// The cells that match, for each kind of term in `filter`, one term of that kind.
pub(super) fn select(filter: &[String]) -> Result<Vec<Cell>> {
    let mut cells = all();
    let mut known: [Vec<&str>; 4] = Default::default();
    for (kind, terms) in cells.iter().flat_map(|cell| cell.terms().into_iter().enumerate()) {
        for term in terms {
            if !known[kind].contains(&term) {
                known[kind].push(term);
            }
        }
    }
    let is_given = |term: &&str| filter.iter().any(|given| given == term);
    for term in filter {
        let is_known = known.iter().any(|terms| terms.contains(&term.as_str()));
        let choices = known.each_ref().map(|terms| terms.join(" ")).join("\n  ");
        ensure!(is_known, "the sweep has no `{term}`. It has\n  {choices}");
    }
    for kind in (0..known.len()).filter(|&kind| known[kind].iter().any(is_given)) {
        cells.retain(|cell| cell.terms()[kind].iter().any(is_given));
    }
    ensure!(!cells.is_empty(), "no cell is all of `{}`", filter.join(" "));
    Ok(cells)
}

#[cfg(test)]
pub(super) fn select_by_words(filter: &str) -> Result<Vec<Cell>> {
    select(&filter.split(' ').map(String::from).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_size_has_the_elements_of_its_name() {
        for Size { name, matrix, images } in SIZES {
            let elements: usize = name.replace('k', "000").replace('M', "000000").parse().unwrap();
            assert_eq!([matrix.iter().product::<usize>(), images.iter().product()], [elements; 2]);
        }
    }

    #[test]
    fn terms_of_one_kind_add_cells_and_other_kinds_narrow_them() {
        let cells = select_by_words("product exp f32 reversed 1M").unwrap();
        let names: Vec<_> = cells.iter().map(Cell::name).collect();
        assert_eq!(names, ["exp", "matvec", "skinny"].map(|it| format!("{it} f32 reversed 1M")));
        assert!(select_by_words("exp f128").is_err());
        assert!(select_by_words("exp u8").is_err());
    }
}

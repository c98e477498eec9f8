//! How the threads of a group share the terms of several results.

use nd4j_api::Layout;

use super::arguments::Arguments;

/// How many neighbouring results a group takes when those, not the terms, are neighbours in memory:
/// enough for whole memory transactions.
const NEIGHBOURS: usize = 32;

/// Neighbouring threads read neighbouring elements.
#[derive(Clone, Copy)]
pub(super) struct Threads {
    results: usize,
    terms: usize,
    /// Into how many pieces each result's terms fall, each for one group.
    pub(super) parts: usize,
    /// How many threads share one result: a power of two.
    width: usize,
    /// The distance between threads with neighbouring terms of one result.
    lane_step: usize,
    /// The distance between threads with the same term of neighbouring results.
    slot_step: usize,
    group: usize,
}

impl Threads {
    /// For the elements of `lead`, whose first `kept_axes` are the results'. A thread takes from `least` to `most` terms.
    pub(super) fn new(
        group: usize,
        lead: &Layout,
        kept_axes: usize,
        [least, most]: [usize; 2],
    ) -> Self {
        let results: usize = lead.shape()[..kept_axes].iter().product();
        let (strides, terms) = (lead.strides(), lead.len() / results);
        let widest = terms.div_ceil(least).min(group).next_power_of_two();
        let [kept, reduced] = [kept_axes, strides.len()].map(|end| strides[end - 1].unsigned_abs());
        let (width, lane_step, slot_step) = if reduced <= kept || results == 1 {
            (widest, 1, widest)
        } else {
            let width = widest.min(group / results.min(NEIGHBOURS).next_power_of_two()).max(1);
            (width, group / width, 1)
        };
        Self {
            results,
            terms,
            parts: terms.div_ceil(width * most),
            width,
            lane_step,
            slot_step,
            group,
        }
    }

    /// The first arguments of a kernel, and its groups.
    pub(super) fn seat(self) -> (Arguments, usize) {
        let Self { results, terms, parts, width, lane_step, slot_step, group } = self;
        let mut arguments = Arguments::default();
        arguments.sizes([results, terms, parts, width, lane_step, slot_step]);
        (arguments, results.div_ceil(group / width) * parts)
    }
}

// The body of a scan. Nothing is combined with an identity, which would spoil -0.0 and complex infinities.
SHARED element values[GROUP];
i64 first = (part * lanes + lane) * ITEMS;
bool is_live = result < results && first < terms;
element items[ITEMS];
UNROLL
for (int k = 0; k < ITEMS; k++) items[k] = is_live && first + k < terms ? convert(in[in_at + (first + k) * in_step0]) : ZERO;
UNROLL
for (int k = 1; k < ITEMS; k++) items[k] = combine(items[k - 1], items[k]);
values[t] = items[ITEMS - 1];
for (int gap = 1; gap < lanes; gap *= 2) {
    BARRIER;
    element joined = lane >= gap ? combine(values[t - gap * step], values[t]) : values[t];
    BARRIER;
    values[t] = joined;
}
BARRIER;
if (is_live && !is_last && lane == lanes - 1) totals[result * parts + part] = values[t];
if (is_live && is_last) {
    element before = values[lane > 0 ? t - step : t];
    if (part > 0) {
        element earlier = totals[result * (parts - 1) + part - 1];
        before = lane > 0 ? combine(earlier, before) : earlier;
    }
    UNROLL
    for (int k = 0; k < ITEMS; k++) if (first + k < terms) {
        out[out_at + (first + k) * out_step0] = first > 0 ? combine(before, items[k]) : items[k];
    }
}

//! The headline rows' ratios as an SVG bar chart.

use super::list::HEADLINES;
use super::{Timed, headline};
use crate::report::duration;

const WIDTH: f64 = 780.0;
const TOP: f64 = 72.0;
const ROW_HEIGHT: f64 = 22.0;
const BARS_LEFT: f64 = 150.0;
const BARS_RIGHT: f64 = 478.0;

/// Bars leave the line of equal speed on a logarithmic scale, so a loss is as long as a like win.
pub(super) fn draw(results: &[Timed]) -> String {
    // The gap between two groups takes the place of one bar.
    let mut bars = Vec::new();
    for (gaps, (_, group)) in HEADLINES.into_iter().enumerate() {
        for timed in results.iter().filter(|timed| timed.row.is_in(group)) {
            bars.extend(timed.fastest_peer().map(|peer| (bars.len() + gaps, timed, peer)));
        }
    }
    let octaves = || bars.iter().map(|(_, timed, (_, time))| (time / timed.ours()).log2());
    let (low, high) = (octaves().fold(-0.5, f64::min), octaves().fold(1.0, f64::max));
    let x = |octave: f64| BARS_LEFT + (BARS_RIGHT - BARS_LEFT) * (octave - low) / (high - low);
    let bottom = TOP + ROW_HEIGHT * bars.last().map_or(0, |&(place, ..)| place + 1) as f64;

    let mut shapes = vec![text(20.0, 30.0, "title", "Speed-up over the fastest peer of each row")];
    let mean = |(name, group)| Some(format!("{:.2}× for {name}", headline(results, group)?.0));
    let means = Vec::from_iter(HEADLINES.into_iter().filter_map(mean)).join(", ");
    let subtitle = format!("Geometric mean: {means}");
    shapes.push(text(20.0, 52.0, "note", &subtitle));
    for octave in (low.ceil() as i32..=high.floor() as i32).map(f64::from) {
        let class = if octave == 0.0 { "even" } else { "grid" };
        shapes.push(rectangle(x(octave) - 0.5, TOP - 4.0, 1.0, bottom - TOP + 4.0, class));
        shapes.push(text(x(octave), bottom + 16.0, "note middle", &format!("{}×", octave.exp2())));
    }
    for ((place, timed, (peer, time)), octave) in bars.iter().zip(octaves()) {
        let top = TOP + ROW_HEIGHT * *place as f64;
        let (left, right) = (x(octave.min(0.0)), x(octave.max(0.0)));
        let times = format!("{} against {peer}'s {}", duration(timed.ours()), duration(*time));
        shapes.extend([
            text(BARS_LEFT - 10.0, top + 13.0, "end", timed.row.name),
            rectangle(
                left,
                top + 1.0,
                right - left,
                15.0,
                if octave < 0.0 { "loss" } else { "win" },
            ),
            text(right + 6.0, top + 13.0, "ratio", &format!("{:.2}×", octave.exp2())),
            text(BARS_RIGHT + 76.0, top + 13.0, "note", &times),
        ]);
    }

    let (height, shapes) = (bottom + 32.0, shapes.join("\n"));
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {height}">
<style>
text {{ font-family: system-ui, sans-serif; font-size: 13px; fill: #1f2328 }}
.title {{ font-size: 17px }} .title, .ratio {{ font-weight: 600 }}
.note {{ font-size: 12px; fill: #59636e }} .middle {{ text-anchor: middle }} .end {{ text-anchor: end }}
.win {{ fill: #2f6fdb }} .loss {{ fill: #d9730d }} .even {{ fill: #59636e }} .grid {{ fill: #e4e7eb }}
</style>
<rect width="{WIDTH}" height="{height}" rx="6" fill="white"/>
{shapes}
</svg>
"#
    )
}

fn text(x: f64, y: f64, class: &str, content: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y}" class="{class}">{content}</text>"#)
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, class: &str) -> String {
    format!(r#"<rect x="{x:.1}" y="{y}" width="{width:.1}" height="{height}" class="{class}"/>"#)
}

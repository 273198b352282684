//! For bench/masking.py: masks each file that is named on stdin, and prints what it replaced.

use std::io::{BufRead, Write, stdin, stdout};
use std::time::Instant;

use sennight_detector::Masks;
use serde_json::json;

fn main() -> std::io::Result<()> {
    let terms: Vec<_> = std::env::args().skip(1).collect();
    for path in stdin().lock().lines() {
        let path = path?;
        let Ok(text) = std::fs::read_to_string(&path) else { continue };
        let (mut masks, began) = (Masks::default(), Instant::now());
        let found = masks.find_all(&[&text], &terms).remove(0);
        masks.reserve(&text);
        let masked = masks.mask(&text, &found);
        let ms = began.elapsed().as_secs_f64() * 1000.0;
        assert!(masks.restore(&masked, |_| true) == text, "{path} did not come back the same");
        let found: Vec<_> =
            found.iter().map(|it| (it.class.noun(), it.span.start, it.span.end)).collect();
        let lines = text.lines().count();
        writeln!(stdout(), "{}", json!({"path": path, "ms": ms, "lines": lines, "found": found}))?;
    }
    Ok(())
}

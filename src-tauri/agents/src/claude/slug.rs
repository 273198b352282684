//! What Claude Code calls a project's folder under `projects/`.

use std::path::Path;

const LONGEST: usize = 200;

/// A longer name is cut, and ends with a hash of the whole path in base 36.
pub fn slug(project: &Path) -> String {
    let whole = crate::common::slug(project);
    if whole.len() <= LONGEST {
        return whole;
    }
    let add = |hash: i32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
    let hash = project.to_string_lossy().encode_utf16().fold(0, add).unsigned_abs();
    let places = (0..=hash.max(1).ilog(36)).rev();
    let digits = places.filter_map(|place| char::from_digit(hash / 36_u32.pow(place) % 36, 36));
    format!("{}-{}", &whole[..LONGEST], String::from_iter(digits))
}

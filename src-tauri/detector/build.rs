//! Takes from libphonenumber's data how long each country's numbers are. The whole library would
//! parse thousands of patterns at its first use, and keep them in memory.

use phonenumber::metadata::DATABASE;

fn main() {
    let mut lengths = [0_u32; 1000];
    for region in DATABASE.iter() {
        let all = region.descriptors();
        let kinds = [all.fixed_line(), all.mobile(), all.toll_free(), all.voip(), all.uan()];
        for length in kinds.into_iter().flatten().flat_map(|kind| kind.possible_length()) {
            lengths[usize::from(region.country_code())] |= 1 << length;
        }
    }
    assert_ne!(lengths[1], 0, "the library gave no lengths");
    let table = lengths.map(|bits| bits.to_string()).join(",");
    println!("cargo::rustc-env=PHONE_LENGTHS={table}");
    println!("cargo::rerun-if-changed=build.rs");
}

//! `include_image!` decodes the icons into `OUT_DIR`, which only a crate with this file has.

fn main() {
    println!("cargo:rerun-if-changed=../../icons");
}

#[allow(dead_code)]
mod desktop;

fn main() {}

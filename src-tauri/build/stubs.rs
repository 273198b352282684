//! Stands in for the functions of GTK and WebKitGTK, so that the linker leaves those libraries
//! out. `desktop/platform/linux/libraries.rs` loads them when a window is first needed.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;
use std::process::Command;

/// Each is WebKitGTK or one that it loads, named for pkg-config and for the linker.
const LIBRARIES: [(&str, &str); 10] = [
    ("webkit2gtk-4.1", "webkit2gtk-4.1"),
    ("javascriptcoregtk-4.1", "javascriptcoregtk-4.1"),
    ("libsoup-3.0", "soup-3.0"),
    ("gtk+-3.0", "gtk-3"),
    ("gdk-3.0", "gdk-3"),
    ("gdk-pixbuf-2.0", "gdk_pixbuf-2.0"),
    ("pango", "pango-1.0"),
    ("cairo", "cairo"),
    ("cairo-gobject", "cairo-gobject"),
    ("x11", "X11"),
];

pub fn write() -> Result<(), String> {
    let target = |part| env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    // Elsewhere there are no stubs, and the libraries are linked as usual.
    if target("OS") != "linux" || target("ARCH") != "x86_64" {
        return Ok(());
    }
    let assembly: String = functions()?.iter().map(|name| stub(name)).collect();
    let path = Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("stubs.s");
    std::fs::write(path, assembly).map_err(|error| error.to_string())
}

/// A jump through an `Import`. Each part has its own section, so the unused ones are dropped.
fn stub(name: &str) -> String {
    format!(
        r#".pushsection .text.{name},"ax",@progbits
.globl {name}
.hidden {name}
{name}: jmp *.L{name}.import(%rip)
.section sennight_imports,"awo",@progbits,{name}
.balign 8
.L{name}.import: .quad 0, .L{name}.name
.section .rodata.{name},"a",@progbits
.L{name}.name: .asciz "{name}"
.popsection
"#
    )
}

fn functions() -> Result<BTreeSet<String>, String> {
    let mut list = Command::new("nm");
    list.args(["--dynamic", "--defined-only", "--portability"]);
    for (package, library) in LIBRARIES {
        let folder = pkg_config::get_variable(package, "libdir").map_err(|e| e.to_string())?;
        list.arg(format!("{folder}/lib{library}.so"));
    }
    let listed = list.output().map_err(|error| format!("Could not run nm: {error}"))?;
    if !listed.status.success() {
        return Err(String::from_utf8_lossy(&listed.stderr).into_owned());
    }
    let symbols = String::from_utf8_lossy(&listed.stdout);
    let functions = symbols.lines().filter_map(|line| line.split_once(" T "));
    let names = functions.filter_map(|(symbol, _)| symbol.split('@').next());
    // The rest are C++, or the C runtime's.
    Ok(names.filter(|name| !name.starts_with('_')).map(str::to_owned).collect())
}

//! Loads GTK and WebKitGTK, which the binary reaches through the stubs of `build/stubs.rs`.
//!
//! They bring about 170 libraries, and loading those takes longer than most commands do.

use std::ffi::{CStr, c_char, c_void};

use model::{Error, Result};

const WEBKIT: &CStr = c"libwebkit2gtk-4.1.so.0";

std::arch::global_asm!(include_str!(concat!(env!("OUT_DIR"), "/stubs.s")), options(att_syntax));

#[repr(C)]
struct Import {
    function: *mut c_void,
    name: *const c_char,
}

// The linker marks where the section of that name begins and ends.
unsafe extern "C" {
    static mut __start_sennight_imports: Import;
    static mut __stop_sennight_imports: Import;
}

/// Call on the main thread, before anything of GTK's.
pub fn load() -> Result<()> {
    // SAFETY: the names are C strings, the imports lie side by side between the two marks, and
    // no other thread uses them yet.
    unsafe {
        // GTK's modules expect to find its symbols in the global scope.
        let library = libc::dlopen(WEBKIT.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL);
        if library.is_null() {
            let cause = CStr::from_ptr(libc::dlerror()).to_string_lossy();
            return Err(Error::failed(format!("A window needs WebKitGTK 4.1: {cause}")));
        }
        let mut import = &raw mut __start_sennight_imports;
        while import < &raw mut __stop_sennight_imports {
            (*import).function = libc::dlsym(library, (*import).name);
            import = import.add(1);
        }
    }
    Ok(())
}

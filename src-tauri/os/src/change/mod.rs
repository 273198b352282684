//! Every change to a file. `clippy.toml` forbids the calls that make one anywhere else.
//!
//! [`OwnFolder`] changes what is ours, [`UsersFile`], [`UsersTree`] and [`InPlace`] what is not,
//! and [`remove`] deletes.

#![allow(clippy::disallowed_methods)]

mod access;
mod create;
mod in_place;
mod own_folder;
pub mod remove;
#[cfg(all(test, unix))]
mod tests;
mod users_file;
mod users_tree;

pub use access::allow_reading;
use access::set_mode;
#[cfg(unix)]
pub use create::open_device;
pub use create::{
    TempDir, claim_folder, create_folder, create_link, nameless_file, set_modified, temp_folder,
};
pub use in_place::{InPlace, just_after};
pub use own_folder::OwnFolder;
pub use users_file::{OnReceipt, UsersFile, overwrite_chosen, repoint};
pub use users_tree::{Put, UsersTree};

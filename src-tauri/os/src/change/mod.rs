//! Every change to a file.

mod own_folder;
#[cfg(all(test, unix))]
mod tests;
mod users_file;

pub use own_folder::OwnFolder;
pub use users_file::{OnReceipt, UsersFile, repoint};

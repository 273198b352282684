//! The layer: a user and mount namespace in which chosen folders are overlays in RAM. Linux alone
//! has one. A **local** layer also has a network of its own, with one port that leads out.
//!
//! A [`Plan`] says which folders those are. A **keeper** process mounts them and keeps them alive,
//! a [`Layer`] starts programs inside, and an [`Upper`] leads to what they changed.
//!
//! **Invariant:** it writes nothing to a disk, and judges no change.

mod inside;
mod plan;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "absent.rs")]
mod system;
pub mod upper;

pub use inside::{Inside, folder_in};
pub use plan::{Exposed, Mount, Plan};
pub use system::{Layer, enclosing, end_keeper, find, keep, probe, sealed_folders, sockets};
pub use upper::Upper;

/// The hidden subcommand that calls [`keep`].
pub const COMMAND: &str = "layer";
/// Sets the size of a layer, as in `8G` or `50%` of the memory.
pub const SIZE_VAR: &str = "SENNIGHT_LAYER_SIZE";

/// What the system grants, or why it refuses. Only a refusal is a reason to go without a layer.
pub type Granted<T> = Result<T, model::Error>;

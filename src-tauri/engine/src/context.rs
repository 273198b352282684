//! The little that every part of the engine shares. It leads to no other part.

use std::sync::Arc;

use model::{Error, Result};
use os::paths::Paths;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::bus::Bus;
use crate::clock::Clock;
use crate::config::ConfigFile;

pub struct Context {
    pub paths: Paths,
    pub clock: Arc<dyn Clock>,
    pub bus: Bus,
    pub config: ConfigFile,
    pub runtime: Handle,
    /// Cancelled when the engine begins to quit.
    pub stopping: CancellationToken,
}

impl Context {
    pub fn new(paths: Paths, clock: Arc<dyn Clock>) -> Arc<Self> {
        let config = ConfigFile::new(paths.config_file());
        let (bus, stopping) = Default::default();
        Arc::new(Self { paths, clock, bus, config, runtime: Handle::current(), stopping })
    }

    pub fn check_running(&self) -> Result<()> {
        if self.stopping.is_cancelled() {
            Err(Error::failed("Sennight is quitting."))
        } else {
            Ok(())
        }
    }
}

//! No process can leave a layer. So what is to outlive a space, such as a browser, is started here.

use std::ffi::OsString;
use std::process::{Command, Stdio};

use model::{Context, Error, Result};
use os::processes::{self, Mark};

use super::Client;

impl Client {
    /// Returns its exit code.
    pub(super) async fn start_outside(
        &self,
        words: Vec<OsString>,
        variables: Vec<(OsString, OsString)>,
        folder: OsString,
    ) -> Result<i32> {
        let (program, arguments) =
            words.split_first().ok_or_else(|| Error::invalid("Name a program."))?;
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(variables);
        // The caller's folder may exist only in the layer.
        command.current_dir(
            std::path::Path::new(&folder)
                .ancestors()
                .find(|it| it.is_dir())
                .unwrap_or("/".as_ref()),
        );
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = processes::spawn(&mut command, Mark::OUTSIDE)
            .context(format!("Could not start {}", program.display()))?;
        let (tell, ended) = tokio::sync::oneshot::channel();
        // Not on the runtime's own threads: it may run for longer than the engine.
        std::thread::spawn(move || tell.send(child.wait()));
        let status =
            self.wait(ended).await?.map_err(|_| Error::failed("It was lost sight of."))??;
        Ok(status.code().unwrap_or(1))
    }
}

//! A sealed layer, against a program that the table doesn't know.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use agents::Rehearsal;
use model::{Error, Result};
use os::environment::Environment;

use crate::scan;
use crate::stage::Stage;
use crate::trial::{Finding, Mode, Verdict};

/// It writes its records, says in how many it finds the text, and waits.
const SCRIPT: &str = r#"mkdir -p ~/.stranger/sessions
for file in ~/.stranger/sessions/1 ~/.stranger_history "$1/chat"; do
  echo "$0" > "$file" && cat "$file"
done | grep -c "$0"; cat"#;

/// `sennight` is this program. The user's own folders are only mounted, never written to.
pub fn check_layer(user: &Environment, sennight: &Path, ram: &Path) -> Finding {
    let mut finding = Finding::new("layer", Mode::Print, Verdict::Unavailable);
    match layer::probe(sennight, ram, user) {
        Ok(()) => {
            let tried = try_it(user, sennight, &mut finding);
            finding.conclude(tried)
        }
        Err(why) => Finding { problem: Some(why.message), ..finding },
    }
}

fn try_it(user: &Environment, sennight: &Path, finding: &mut Finding) -> Result<()> {
    let stage = Stage::new(user)?;
    let mut command = stage.command(sennight, &stage.furnish(user, &Rehearsal::USUAL, "")?);
    command
        .args(["run", "--sealed", "--", "/bin/sh", "-c", SCRIPT, &stage.canary])
        .arg(stage.disk.path().join("tmp"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let said = child.stdout.take().and_then(|out| BufReader::new(out).lines().next()?.ok());
    finding.contained = said.and_then(|count| count.parse().ok()).unwrap_or(0);

    let markers = BTreeSet::from([stage.canary.clone()]);
    let mut escaped = scan::holding(stage.disk.path(), &markers);
    child.wait()?;
    // In RAM, they wait for an answer.
    escaped.extend(scan::holding(stage.disk.path(), &markers));
    finding.escaped = escaped.iter().map(|path| stage.label(path)).collect();
    if finding.contained == 0 {
        Err(Error::failed("The test program wrote nothing."))
    } else {
        Ok(())
    }
}

//! `sennight doctor --privacy`.

use std::process::ExitCode;

use engine::api::Setup;
use engine::config::ConfigFile;
use model::Result;
use model::text::counted;
use os::paths::Paths;

use super::output::{Output, exit_code, note, table};
use crate::{host, programs};
use privacy_check::{Finding, Mode, Verdict};

pub fn check(paths: Paths, out: Output) -> Result<ExitCode> {
    let Setup { paths, user, .. } = host::setup(paths)?;
    let program = programs::own()?;
    let mut findings = Vec::new();
    for profile in ConfigFile::new(paths.config_file()).load().config.profiles() {
        let agent = agents::of(&profile).filter(|_| profile.is_built_in());
        let Some(rehearsal) = agent.and_then(|agent| agent.rehearsal()) else {
            note(&format!("{} is not checked: only the built-in agents can be.", profile.name));
            continue;
        };
        note(&format!("Checking {}…", agents::title(&profile)));
        let mut user = user.clone();
        let adapter = paths.adapter_programs(&profile.name);
        user.set_search_path([user.search_path(), vec![adapter]].concat());
        let check = |mode| privacy_check::check(&user, &program, &profile, rehearsal, mode);
        findings.extend([Mode::Acp, Mode::Print].map(check));
    }
    let has_agents = findings.iter().any(|finding| finding.verdict != Verdict::NotInstalled);
    paths.prepare_runtime()?;
    findings.push(privacy_check::check_layer(&user, &program, &paths.ram()));
    out.result(&findings, || report(&findings))?;

    let found = |verdict| findings.iter().any(|finding| finding.verdict == verdict);
    if !has_agents {
        note("No agent was found on the PATH, so none was checked.");
    }
    Ok(exit_code(has_agents && !found(Verdict::Escaped) && !found(Verdict::Unproven)))
}

fn report(findings: &[Finding]) -> String {
    let mut rows = Vec::new();
    for finding in findings {
        let files = |number| counted(number, "file", "files");
        let verdict = match finding.verdict {
            Verdict::Private => {
                format!("private: {} inside, none outside", files(finding.contained))
            }
            Verdict::Escaped => format!("ESCAPED: {}", files(finding.escaped.len())),
            Verdict::Unproven => "not proven".to_owned(),
            Verdict::NotInstalled => "not installed".to_owned(),
            Verdict::Unavailable => {
                "not available, so only the built-in agents are private".to_owned()
            }
        };
        let mode = if finding.mode == Mode::Acp { "chat" } else { "run" };
        rows.push([finding.agent.clone(), mode.to_owned(), verdict]);
        let paths = finding.escaped.iter().map(|path| path.display().to_string());
        let problem = finding.problem.iter().flat_map(|problem| problem.lines().map(Into::into));
        rows.extend(
            paths.chain(problem).map(|line| [String::new(), String::new(), format!("  {line}")]),
        );
    }
    table(rows)
}

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use model::{ChangedFile, FileFate, Status, Tool, ToolContent};

use super::{Git, Ledger, ReportedEdit, Snapshot, number_lines};

struct Project {
    root: tempfile::TempDir,
    ledger: Ledger,
}

impl Project {
    fn made_by(script: &str) -> Self {
        let project = Self { root: tempfile::tempdir().unwrap(), ledger: Ledger::default() };
        project.run(script);
        project
    }

    fn run(&self, script: &str) {
        let git = r#"git() { command git -c user.name=A -c user.email=a@b.example "$@"; }"#;
        let mut shell = Command::new("sh");
        let done = shell.args(["-ec", &format!("{git}\n{script}")]).current_dir(&self.root);
        let done = done.output().unwrap();
        assert!(done.status.success(), "{done:?}");
    }

    fn turn(&mut self, folder: &str, script: &str, edits: &[ReportedEdit]) {
        let folder = self.root.path().join(folder);
        let snapshot = Snapshot::take(&folder, false);
        self.run(script);
        self.ledger.note(&folder, snapshot.as_ref(), edits);
    }

    fn files(&self, folder: &str) -> Vec<ChangedFile> {
        let folder = self.root.path().join(folder);
        let stored = serde_json::to_vec(&self.ledger).unwrap();
        let ledger: Ledger = serde_json::from_slice(&stored).unwrap();
        ledger.compare(&folder, Git::at(&folder).as_ref()).0
    }

    fn summary(&self, folder: &str) -> Vec<String> {
        let line = |file: ChangedFile| {
            format!("{} {:?} +{} -{}", file.path, file.fate, file.added, file.removed)
        };
        self.files(folder).into_iter().map(line).collect()
    }
}

fn edit(path: &Path, old: Option<&str>, new: &str, status: Status) -> Tool {
    let (path, old_text) = (path.display().to_string(), old.map(str::to_owned));
    let diff = ToolContent::Diff { path, old_text, new_text: new.to_owned(), line: None };
    Tool { status, content: vec![diff], ..Tool::default() }
}

fn everything_in(folder: &Path) -> BTreeMap<PathBuf, impl PartialEq + std::fmt::Debug + use<>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.map(|entry| (entry.path().to_owned(), os::files::Stamp::at(entry.path()))).collect()
}

#[test]
#[cfg_attr(windows, ignore = "it runs sh and git")]
fn only_what_changed_during_a_turn_is_the_chats_even_if_it_was_committed() {
    let mut project = Project::made_by(
        "git init -q; for f in a b c d e; do seq 9 > $f; done; echo built > .gitignore
         git add .; git commit -qm first; echo mine >> a; echo mine >> b; echo mine > notes",
    );
    project.turn("", "echo agent >> a; rm c; echo new > 'né w'; echo x > built", &[]);
    project.run("echo between >> d");
    project.turn("", r"echo 0 >> e; printf '\0' > bin; git add .; git commit -qm second", &[]);
    let expected = ["a Changed +1 -0", "bin Added +0 -0", "c Deleted +0 -9", "e Changed +1 -0"];
    assert_eq!(project.summary(""), [&expected[..], &["né w Added +1 -0"]].concat());
    let hunk = &project.files("")[0].hunks[0];
    assert_eq!((hunk.new_start, hunk.lines.join("|")), (8, " 8| 9| mine|+agent".to_owned()));

    project.turn("", "seq 9 > c; seq 9 > e; rm bin né*", &[]);
    assert_eq!(project.summary(""), ["a Changed +1 -0"]);
}

#[test]
#[cfg_attr(windows, ignore = "it runs sh and git")]
fn a_folder_within_a_repository_works_before_its_first_commit_and_after() {
    let mut project = Project::made_by("git init -q; mkdir app; seq 2 > app/a; seq 2 > app/b");
    project.turn("app", "echo 3 >> app/a; echo 1 > app/c; git add .; git commit -qm first", &[]);
    project.turn("app", "echo 3 >> app/b; git commit -qam second", &[]);
    assert_eq!(project.summary("app"), ["a Changed +1 -0", "b Changed +1 -0", "c Added +1 -0"]);
}

#[test]
#[cfg_attr(windows, ignore = "it runs sh and git")]
fn looking_writes_nothing_to_the_repository_and_runs_none_of_its_programs() {
    let mut project = Project::made_by(
        "git init -q; seq 3 > a; seq 3 > b; git add .; git commit -qm first
         echo '* filter=x.y' > .git/info/attributes; git config filter.x.y.required true
         git config filter.x.y.clean 'touch .git/filtered; cat'
         git config core.fsmonitor 'touch .git/monitored; false'; touch -t 200101010000 b",
    );
    let repository = project.root.path().join(".git");
    let before = everything_in(&repository);
    project.turn("", "seq 2 4 > a", &[]);
    assert_eq!(project.summary(""), ["a Changed +1 -1"]);
    assert_eq!(everything_in(&repository), before);

    project.run("git status");
    assert!(repository.join("filtered").exists() && repository.join("monitored").exists());
}

#[test]
#[cfg_attr(windows, ignore = "it runs sh and git")]
fn outside_a_repository_the_agents_own_edits_are_undone_to_find_what_was_there() {
    let mut project = Project::made_by("seq 9 > a; seq 2 > b");
    let [a, b, c] = ["a", "b", "c"].map(|name| project.root.path().join(name));
    let tools = [
        edit(&a, Some("5"), "five", Status::Completed),
        edit(&a, Some("five\n6"), "FIVE\nSIX", Status::Completed),
        edit(&b, Some("1"), "one", Status::Rejected),
        edit(&c, None, "new\n", Status::Completed),
    ];
    let edits: Vec<_> = tools.iter().flat_map(ReportedEdit::made_by).collect();
    project.turn("", "{ seq 4; echo FIVE; echo SIX; seq 7 9; } > a; echo new > c", &edits);
    assert_eq!(project.summary(""), ["a Changed +2 -2", "c Added +1 -0"]);
}

#[test]
#[cfg_attr(windows, ignore = "it runs sh and git")]
fn a_diff_of_part_of_a_file_is_numbered_only_where_its_place_is_certain() {
    let project = Project::made_by("seq 12 > a");
    let line = |old, new, status| {
        let mut tool = edit(&project.root.path().join("a"), Some(old), new, status);
        number_lines(&mut tool);
        serde_json::to_value(&tool.content[0]).unwrap()["line"].as_u64()
    };
    assert_eq!(line("7\n8", "x", Status::Pending), Some(7));
    assert_eq!(line("x", "9\n10", Status::Completed), Some(9));
    assert_eq!(line("1", "x", Status::Pending), None);
}

#[test]
fn applying_a_scratch_folders_hunks_to_what_was_there_gives_what_is_there() {
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut lines =
            || -> Vec<_> { (0..random.usize(..30)).map(|_| random.u8(..3).to_string()).collect() };
        let (mut old, new, root) = (lines(), lines(), tempfile::tempdir().unwrap());
        let write = |lines: &[String]| {
            let text: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
            fs::write(root.path().join("a"), text).unwrap();
        };
        write(&old);
        let (snapshot, mut ledger) = (Snapshot::take(root.path(), true), Ledger::default());
        write(&new);
        ledger.note(root.path(), snapshot.as_ref(), &[]);
        for file in ledger.compare(root.path(), None).0 {
            assert_eq!(file.fate, FileFate::Changed);
            for hunk in file.hunks {
                let without = |sign| hunk.lines.iter().filter(move |line| !line.starts_with(sign));
                let range = hunk.new_start - 1..hunk.new_start - 1 + without('+').count();
                old.splice(range, without('-').map(|line| line[1..].to_owned()));
            }
        }
        assert_eq!(old, new, "seed {seed}");
    }
}

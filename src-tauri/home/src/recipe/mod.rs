//! What a private home needs to know of an agent: which variables to redirect, and what to share in.
//!
//! A recipe lists what comes in, so a record that a new version starts to keep stays private.

mod apply;
mod builder;
mod named;
mod share;

use std::path::{Path, PathBuf};

use model::Result;
use os::change::OwnFolder;
use os::environment::Environment;
use os::files;

pub(crate) use self::apply::matches;
pub use self::builder::{Builder, Layered, Plan, Program, TEMP};
use crate::add_ons::Found;
use crate::credentials::{Keyring, KeyringTwins, Renewed, Twins};
use crate::reconciler::Reconciler;

/// Write one as `Recipe { name, variable, .., ..Recipe::BLANK }`.
pub struct Recipe {
    /// The name of its profile and of its own command.
    pub name: &'static str,
    /// The variable that moves the agent's folder.
    pub variable: &'static str,
    /// What the variable stands for when it is unset, under the user's home folder.
    pub default: &'static str,
    /// What it points at in a space, under the private home.
    pub name_in_home: &'static str,
    /// The agent's folder, under the one that the variable names.
    pub inner: &'static str,
    /// The names by which the agent is started: its command first, then adapters and npm packages.
    pub programs: &'static [&'static str],
    /// Paths under the agent's folder. A `*` in the last part stands for any text.
    pub shares: &'static [(&'static str, Share)],
    /// Hidden folders among what is copied that the agent makes again, and that stay out too.
    pub remade: &'static [&'static str],
    /// Patterns in the private home that a saved chat can do without while its agent is stopped.
    pub caches: &'static [&'static str],
    pub renewed: Option<Renewed>,
    /// The field that tells one account from another, where a sign-in among the settings is an
    /// object whose other fields are a cache.
    pub account_id: Option<&'static str>,
    /// It takes effect through [`Builder::share_keyring`].
    pub keyring: Option<Keyring>,
    /// Variables that would send records elsewhere. If set, they point into the private home.
    pub escapes: &'static [&'static str],
    /// Variables by which a running agent marks its children, which then behave differently.
    pub markers: &'static [&'static str],
    /// The file in the agent's folder that must be filtered, and can name others there.
    pub settings: Option<&'static str>,
    /// Where else it is given commands to run, in its folder or in a project's.
    pub hooks: &'static [&'static str],
    /// Its hooks, plugins and MCP servers. `furnish` leaves out those that the plan says are off.
    pub add_ons: fn(user: &Environment, real: &Path, work: &Path) -> Vec<Found>,
    /// Does what a list can't say. An invalid file refuses this agent, and stops no other.
    pub furnish: fn(&mut Builder, real: &Path, ours: &Path) -> Result<()>,
    /// What else must be put right for the user, going by notes that `furnish` left in the home.
    pub reconciler: fn(home: &OwnFolder) -> Option<Box<dyn Reconciler>>,
    pub strays: Strays,
}

impl Recipe {
    pub const BLANK: Self = Self {
        name: "",
        variable: "",
        default: "",
        name_in_home: "",
        inner: "",
        programs: &[],
        shares: &[],
        remade: &[],
        caches: &[],
        renewed: None,
        account_id: None,
        keyring: None,
        escapes: &[],
        markers: &[],
        settings: None,
        hooks: &[],
        add_ons: |_, _, _| Vec::new(),
        furnish: |_, _, _| Ok(()),
        reconciler: |_| None,
        strays: Strays::NONE,
    };

    /// The agent's normal folder.
    pub fn real_folder(&self, user: &Environment) -> PathBuf {
        let folder = user.folder(self.variable, self.default);
        self.inside(std::path::absolute(&folder).unwrap_or(folder))
    }

    /// What takes that folder's place in a private home.
    pub fn private_folder(&self, home: &Path) -> PathBuf {
        self.inside(home.join(self.name_in_home))
    }

    fn inside(&self, folder: PathBuf) -> PathBuf {
        if self.inner.is_empty() { folder } else { folder.join(self.inner) }
    }

    /// The twins with their entries' names, if they are this agent's.
    pub(crate) fn claim(&self, twins: &Twins) -> Option<KeyringTwins> {
        let is_own = twins.private.ends_with(self.private_folder("".as_ref()));
        Some(twins.of(self.keyring.filter(|_| is_own)?))
    }
}

/// The [`Recipe::account_id`] for a file at this path in a home.
pub fn account_id(recipes: &[&Recipe], private: &Path) -> Option<&'static str> {
    recipes.iter().find(|recipe| private.starts_with(recipe.name_in_home))?.account_id
}

/// Where a session is found in the agent's normal folder, should the agent ignore the redirect.
/// A `.jsonl` file there is a session's if its name holds the id.
pub struct Strays {
    pub trees: &'static [&'static str],
    /// How far below a tree to look.
    pub depth: usize,
    /// A folder at that depth is a session's if its name is one of these, and then the id.
    pub folder_prefixes: &'static [&'static str],
    /// Whether a `.jsonl` file is the session's, though its name lacks the id.
    pub is_also_of: fn(file: &Path, id: &str) -> bool,
}

impl Strays {
    pub const NONE: Self =
        Self { trees: &[], depth: 0, folder_prefixes: &[], is_also_of: |_, _| false };
}

#[derive(Clone, Copy)]
pub enum Share {
    /// Linked, and handed back if the agent replaces the link.
    Credentials,
    /// Installed code, which is large and which no chat writes to.
    Link,
    /// Copied to this depth, because an agent writes what it is told to remember into such files.
    /// Large files are linked, and so are deeper folders once there are too many.
    Copied(u8),
    /// There can be thousands of files. So under a layer it is linked, and has the real folder's
    /// fate. Otherwise it is [`Share::COPIED_SKILLS`].
    Skills,
    /// Copied, together with the files that it imports by `@path`.
    Instructions,
}

impl Share {
    pub const FILE: Self = Self::Copied(0);
    /// At least each skill's own files. Its subfolders can hold whole installed programs.
    pub const COPIED_SKILLS: Self = Self::Copied(2);
    pub const TREE: Self = Self::Copied(5);
}

/// The folders that an agent may take for the project: the working folder, its repository,
/// and the main checkout of a linked worktree.
pub fn project_roots(work: &Path) -> Vec<PathBuf> {
    let work = files::real(work).unwrap_or_else(|_| work.to_owned());
    let repository = work.ancestors().find(|folder| folder.join(".git").exists());
    let main = repository.and_then(|repository| {
        let link = fs_err::read_to_string(repository.join(".git")).ok()?;
        let git = files::real(&repository.join(link.strip_prefix("gitdir:")?.trim())).ok()?;
        Some(git.ancestors().find(|folder| folder.ends_with(".git"))?.parent()?.to_owned())
    });
    [Some(work.clone()), repository.map(Path::to_owned), main].into_iter().flatten().collect()
}

/// The project's folders, and those of its repository, wherever that is.
pub fn project_folders(work: &Path) -> Vec<PathBuf> {
    let named_in = |folder: &Path, file: &str| {
        let text = fs_err::read_to_string(folder.join(file)).ok()?;
        folder.join(text.trim_start_matches("gitdir:").trim()).canonicalize().ok()
    };
    let repository = work.ancestors().find(|folder| folder.join(".git").exists());
    let git = repository.map(|top| named_in(top, ".git").unwrap_or_else(|| top.join(".git")));
    let common = git.as_ref().and_then(|git| named_in(git, "commondir"));
    [repository.map(Path::to_owned), Some(work.to_owned()), common, git]
        .into_iter()
        .flatten()
        .collect()
}

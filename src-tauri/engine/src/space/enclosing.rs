//! Which incognito space a process runs in.

use model::SpaceId;
use os::environment::{Environment, SPACE_VAR};
use os::paths::{self, Paths};
use os::processes::{self, Mark};

use super::Space;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Enclosing {
    /// In none, though it may be a saved chat's tool.
    #[default]
    None,
    Space(SpaceId),
    /// In one that has closed, or that these folders don't hold.
    OutOfReach,
}

impl Enclosing {
    /// Goes by the process's mark, which a cleared environment doesn't shed.
    pub fn of_process(paths: &Paths, process: u32) -> Self {
        let (spaces, chats) = (paths.spaces(), paths.chats());
        let mark_of = |id| Space::incognito(paths, id).mark();
        let open = || paths::spaces_in(&spaces).into_iter().map(mark_of).collect();
        let mark = processes::mark_among(process, open);
        let Some(mark) = mark.filter(|mark| *mark != Mark::OUTSIDE) else { return Self::None };
        let find = |folder, space: fn(&Paths, SpaceId) -> Space| {
            paths::spaces_in(folder).into_iter().find(|id| space(paths, *id).mark().covers(mark))
        };
        match find(&spaces, Space::incognito) {
            Some(id) => Self::Space(id),
            None if find(&chats, Space::saved).is_some() => Self::None,
            None => Self::OutOfReach,
        }
    }

    /// A mark can be lost, or be a space's that has gone, so the variable counts too.
    pub fn or_named_in(self, paths: &Paths, variables: &Environment) -> Self {
        let named = variables.get(SPACE_VAR).and_then(|id| id.to_str()?.parse().ok());
        match named.filter(|id| !paths.chat(*id).exists()) {
            Some(id) if self == Self::None => Self::Space(id),
            _ => self,
        }
    }

    pub fn of_this_process(paths: &Paths) -> Self {
        Self::of_process(paths, std::process::id())
            .or_named_in(paths, &Environment::of_this_process())
    }

    pub fn space(self) -> Option<SpaceId> {
        match self {
            Self::Space(id) => Some(id),
            _ => None,
        }
    }
}

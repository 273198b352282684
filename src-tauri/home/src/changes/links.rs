//! A command is often a link into a package. Keeping one without the other would break it.

use std::path::{Path, PathBuf};

use layer::Upper;
use os::files;

use super::sort::Work;
use crate::held::Origin;
use crate::recipe::join;

/// As many as the kernel follows.
const MAX_LINKS: usize = 40;

/// Makes each link one question with the new files that it leads to, even if they pass for a cache.
pub fn bring_targets(upper: &Upper, origin: &Origin, all: &mut Vec<Work>) {
    let tops: Vec<_> = all.iter().map(|work| work.top.clone()).collect();
    for work in all.iter_mut().filter(|work| work.top.private.is_symlink()) {
        let mut path = work.top.real.clone();
        for _ in 0..MAX_LINKS {
            let mut links = path.ancestors().filter_map(|path| upper.at(path));
            let Some((link, target)) =
                links.find_map(|it| Some((it.clone(), it.private.read_link().ok()?)))
            else {
                break;
            };
            let target = target.to_str().map_or(target.clone(), |to| origin.renamed(to).into());
            let rest = path.strip_prefix(&link.real).unwrap_or(Path::new("")).to_owned();
            path = join(&join(files::parent(&link.real), &target), &rest);
            work.with.extend((link.real != work.top.real).then_some(link));
        }
        let around =
            tops.iter().find(|top| path.starts_with(&top.real) && top.real != work.top.real);
        let found = around.cloned().or_else(|| upper.at(&package_of(&path)));
        work.with.extend(found.filter(|it| it.metadata().is_some() && !it.real.exists()));
    }
    let brought: Vec<_> =
        all.iter().flat_map(|work| &work.with).map(|it| it.real.clone()).collect();
    all.retain(|work| !brought.iter().any(|path| work.top.real.starts_with(path)));
}

/// The folder above its `bin`, if that is new.
fn package_of(program: &Path) -> PathBuf {
    let bin = program.ancestors().find(|path| path.ends_with("bin"));
    bin.map(files::parent).filter(|package| !package.exists()).unwrap_or(program).to_owned()
}

//! A saved chat stays with the account that it began with, whichever shell goes on with it.

use home::Profile;
use os::environment::Environment;

/// The variable by which a shell chooses this profile's account, unless the profile does that itself.
fn variable(profile: &Profile) -> Option<&'static str> {
    let variable = agents::of(profile)?.recipe().variable;
    (!home::is_general(variable) && !profile.env.contains_key(variable)).then_some(variable)
}

/// The folder that `user` chooses. Empty stands for the usual one.
pub fn chosen_by(user: &Environment, profile: &Profile) -> Option<String> {
    let folder = user.get(variable(profile)?).map(|folder| user.expand(folder));
    Some(folder.unwrap_or_default().to_string_lossy().into_owned())
}

pub fn choose(folder: Option<&str>, profile: &Profile, user: &mut Environment) {
    match variable(profile).zip(folder) {
        Some((variable, "")) => user.remove(variable),
        Some((variable, folder)) => user.set(variable, folder),
        None => {}
    }
}

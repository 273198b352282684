//! Global shortcuts on Wayland, where only the desktop can set them: its GlobalShortcuts portal.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use futures::StreamExt;
use model::{Error, Result};
use os::change::{OnReceipt, UsersFile};
use zbus::zvariant::{DynamicType, ObjectPath, OwnedObjectPath, OwnedValue, Value};
use zbus::{Connection, Proxy};

const SERVICE: &str = "org.freedesktop.portal.Desktop";
const PATH: &str = "/org/freedesktop/portal/desktop";
const APP_ID: &str = "org.sennight.Sennight";
const ENTRY: &str = include_str!("../../../packaging/org.sennight.Sennight.desktop");
/// How long a portal is given to come back.
const RESTART: Duration = Duration::from_secs(1);

type Bound<'a> = &'a (dyn Fn(HashMap<String, String>) + Sync);
type Pressed<'a> = &'a (dyn Fn(&str, Option<String>) + Sync);
type Options<'a> = HashMap<&'a str, Value<'a>>;
type Results = HashMap<String, OwnedValue>;

pub struct Wanted {
    pub id: String,
    pub description: &'static str,
    /// Only a wish: the desktop may let the user choose other keys.
    pub trigger: String,
}

/// The shortcuts last until this is dropped. `bound` gets each one's keys in words, by its id.
/// `pressed` gets an id, and the desktop's permission to take the focus.
pub async fn serve(wanted: &[Wanted], bound: Bound<'_>, pressed: Pressed<'_>) -> Result<()> {
    let mut reopened: Option<Instant> = None;
    loop {
        one_session(wanted, bound, pressed).await?;
        // A desktop that closes each session at once means no.
        if reopened.replace(Instant::now()).is_some_and(|then| then.elapsed() < 10 * RESTART) {
            return Err(Error::failed("it keeps withdrawing them"));
        }
        bound(HashMap::new());
        tokio::time::sleep(RESTART).await;
    }
}

/// Returns when the portal closes the session, or goes away.
async fn one_session(wanted: &[Wanted], bound: Bound<'_>, pressed: Pressed<'_>) -> Result<()> {
    let bus = Connection::session().await?;
    let portal = Proxy::new(&bus, SERVICE, PATH, "org.freedesktop.portal.GlobalShortcuts").await?;
    let version = portal.get_property::<u32>("version").await;
    version.map_err(|_| Error::failed("it has none to offer"))?;
    register(&bus).await?;
    let tokens = [("handle_token", "create"), ("session_handle_token", "shortcuts")];
    request(&portal, "CreateSession", "create", &(options(tokens),)).await?;
    let session = own_path(&bus, "session", "shortcuts")?;
    let mut presses = portal.receive_signal("Activated").await?;
    let mut changes = portal.receive_signal("ShortcutsChanged").await?;
    let open = Proxy::new(&bus, SERVICE, session.clone(), "org.freedesktop.portal.Session").await?;
    let mut closings = open.receive_signal("Closed").await?;
    let mut owners = portal.receive_owner_changed().await?;

    let shortcuts: Vec<_> = (wanted.iter())
        .map(|Wanted { id, description, trigger }| {
            (id, options([("description", description), ("preferred_trigger", trigger)]))
        })
        .collect();
    // A desktop may list what it remembers, but only this makes the keys work in a new session.
    let body = (&session, shortcuts, "", options([("handle_token", "bind")]));
    bound(keys_by_id(shortcuts_in(request(&portal, "BindShortcuts", "bind", &body).await?)?));

    loop {
        tokio::select! {
            Some(press) = presses.next() => {
                let (of, id, _time, more): (OwnedObjectPath, String, u64, Results) =
                    press.body().deserialize()?;
                if *of == session {
                    pressed(&id, text(&more, "activation_token"));
                }
            }
            Some(change) = changes.next() => {
                let (_, now): (OwnedObjectPath, _) = change.body().deserialize()?;
                bound(keys_by_id(now));
            }
            _ = closings.next() => return Ok(()),
            _ = owners.next() => return Ok(()),
        }
    }
}

/// Says who we are. An older portal has no registry, and tells that by other means.
async fn register(bus: &Connection) -> Result<()> {
    let registry = Proxy::new(bus, SERVICE, PATH, "org.freedesktop.host.portal.Registry").await?;
    // The portal takes a moment to notice a new entry.
    for _ in 0..20 {
        match registry.call_method("Register", &(APP_ID, Options::new())).await {
            Err(zbus::Error::MethodError(name, ..)) if name.ends_with("portal.Error.Failed") => {
                add_entry()?;
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
            _ => break,
        }
    }
    Ok(())
}

/// The package brings this file. A build from source does not.
fn add_entry() -> Result<()> {
    let path = gtk::glib::user_data_dir().join(format!("applications/{APP_ID}.desktop"));
    let file = UsersFile::read(&path)?;
    if !file.exists() {
        file.replace(ENTRY.as_bytes(), OnReceipt::NotNeeded)?;
    }
    Ok(())
}

/// A portal answers with a signal, perhaps after it has asked the user.
async fn request(
    portal: &Proxy<'_>,
    method: &str,
    token: &str,
    body: &(impl serde::Serialize + DynamicType),
) -> Result<Results> {
    let bus = portal.connection();
    let path = own_path(bus, "request", token)?;
    let request = Proxy::new(bus, SERVICE, path, "org.freedesktop.portal.Request").await?;
    let mut responses = request.receive_signal("Response").await?;
    portal.call_method(method, body).await?;
    let response = responses.next().await.ok_or_else(|| Error::failed("it gave no answer"))?;
    match response.body().deserialize::<(u32, Results)>()? {
        // GNOME 48 reports a failure along with the shortcuts that it has set.
        (code, results) if code == 0 || results.contains_key("shortcuts") => Ok(results),
        _ => Err(Error::failed("the request was declined")),
    }
}

fn own_path(bus: &Connection, kind: &str, token: &str) -> Result<ObjectPath<'static>> {
    let name = bus.unique_name().map(|name| name.trim_start_matches(':').replace('.', "_"));
    Ok(format!("{PATH}/{kind}/{}/{token}", name.unwrap_or_default()).try_into()?)
}

fn options<'a, const N: usize>(pairs: [(&'a str, &'a str); N]) -> Options<'a> {
    pairs.into_iter().map(|(name, value)| (name, value.into())).collect()
}

fn text(results: &Results, name: &str) -> Option<String> {
    <&str>::try_from(results.get(name)?).ok().filter(|text| !text.is_empty()).map(str::to_owned)
}

fn shortcuts_in(mut results: Results) -> Result<Vec<(String, Results)>> {
    Ok(results.remove("shortcuts").map(Vec::try_from).transpose()?.unwrap_or_default())
}

fn keys_by_id(shortcuts: Vec<(String, Results)>) -> HashMap<String, String> {
    let keys = |(id, about)| Some((id, as_on_a_menu(&text(&about, "trigger_description")?)));
    shortcuts.into_iter().filter_map(keys).collect()
}

/// GNOME describes a shortcut as "Press <Control><Alt>space".
fn as_on_a_menu(description: &str) -> String {
    let keys = description.split_once('<').and_then(|(_, keys)| keys.rsplit_once('>'));
    let Some((modifiers, key)) = keys else { return description.to_owned() };
    let (first, rest) = key.split_at_checked(1).unwrap_or(("", key));
    let modifiers = modifiers.replace("><", "+").replace("Control", "Ctrl");
    format!("{modifiers}+{}{rest}", first.to_uppercase())
}

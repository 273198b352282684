//! Global shortcuts on Wayland, where only the desktop can set them: its GlobalShortcuts portal.

use std::collections::HashMap;

use futures::StreamExt;
use model::{Error, Result};
use zbus::zvariant::{DynamicType, ObjectPath, OwnedObjectPath, OwnedValue, Value};
use zbus::{Connection, Proxy};

const SERVICE: &str = "org.freedesktop.portal.Desktop";
const PATH: &str = "/org/freedesktop/portal/desktop";
/// The name of our launcher's file.
const APP_ID: &str = "sennight";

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
pub async fn serve(
    wanted: &[Wanted],
    bound: impl Fn(HashMap<String, String>),
    pressed: impl Fn(&str, Option<String>),
) -> Result<()> {
    let bus = Connection::session().await?;
    // Older portals have no registry, and tell who we are by other means.
    let registry = Proxy::new(&bus, SERVICE, PATH, "org.freedesktop.host.portal.Registry").await?;
    drop(registry.call_method("Register", &(APP_ID, Options::new())).await);

    let portal = Proxy::new(&bus, SERVICE, PATH, "org.freedesktop.portal.GlobalShortcuts").await?;
    let tokens = [("handle_token", "create"), ("session_handle_token", "shortcuts")];
    request(&portal, "CreateSession", "create", &(options(tokens),)).await?;
    let session = own_path(&bus, "session", "shortcuts")?;
    let mut presses = portal.receive_signal("Activated").await?;
    let mut changes = portal.receive_signal("ShortcutsChanged").await?;

    let shortcuts: Vec<_> = (wanted.iter())
        .map(|Wanted { id, description, trigger }| {
            (id, options([("description", description), ("preferred_trigger", trigger)]))
        })
        .collect();
    let body = (&session, shortcuts, "", options([("handle_token", "bind")]));
    let granted = request(&portal, "BindShortcuts", "bind", &body).await?.remove("shortcuts");
    bound(keys_by_id(granted.map(Vec::try_from).transpose()?.unwrap_or_default()));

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
            else => return Ok(()),
        }
    }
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
        (0, results) => Ok(results),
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

fn keys_by_id(shortcuts: Vec<(String, Results)>) -> HashMap<String, String> {
    let keys = |(id, about)| Some((id, text(&about, "trigger_description")?));
    shortcuts.into_iter().filter_map(keys).collect()
}

"""The desktop's side of the session bus. `Desktop` runs it with the distribution's Python.

bus_tool.py watch                   be the tray's host
bus_tool.py notifications           be the notification server, printing each one as JSON
bus_tool.py portal                  be the GlobalShortcuts portal, printing what is asked for
bus_tool.py close-session           have the portal close its session
bus_tool.py press N                 press the Nth shortcut that the portal was last asked for
bus_tool.py menu                    print the tray menu as JSON
bus_tool.py item                    print the tray icon's properties as JSON
bus_tool.py click LABEL [LABEL...]  click an item by the starts of its path of labels
bus_tool.py click-notification N    click the Nth notification, counting from 1
"""

import hashlib
import json
import re
import sys
import time
from pathlib import Path

import dbus
import dbus.lowlevel
import dbus.service
from dbus.mainloop.glib import DBusGMainLoop
from gi.repository import Gio, GLib

WATCHER = "org.kde.StatusNotifierWatcher"
WATCHER_PATH = "/StatusNotifierWatcher"
ITEM = "org.kde.StatusNotifierItem"
NOTIFICATIONS = "org.freedesktop.Notifications"
PORTAL = "org.freedesktop.portal.Desktop"
PORTAL_PATH = "/org/freedesktop/portal/desktop"
SHORTCUTS = "org.freedesktop.portal.GlobalShortcuts"
PROPS = "org.freedesktop.DBus.Properties"


class Watcher(dbus.service.Object):
    def __init__(self, bus):
        super().__init__(bus, WATCHER_PATH)
        self.bus, self.items = bus, []

    @dbus.service.method(WATCHER, "s", sender_keyword="sender")
    def RegisterStatusNotifierItem(self, service, sender=None):
        # libappindicator sends an object path, ksni a bus name.
        path = service if service.startswith("/") else "/StatusNotifierItem"
        if sender + path not in self.items:
            self.items.append(sender + path)

    @dbus.service.method(PROPS, "s", "a{sv}")
    def GetAll(self, _interface):
        live = [i for i in self.items if self.bus.name_has_owner(i.split("/")[0])]
        return {
            "RegisteredStatusNotifierItems": dbus.Array(live, "s"),
            "IsStatusNotifierHostRegistered": True,
            "ProtocolVersion": dbus.Int32(0),
        }

    @dbus.service.method(PROPS, "ss", "v")
    def Get(self, interface, name):
        return self.GetAll(interface)[name]


class Notifications(dbus.service.Object):
    def __init__(self, bus):
        super().__init__(bus, "/org/freedesktop/Notifications")
        self.count = 0

    @dbus.service.method(NOTIFICATIONS, "susssasa{sv}i", "u")
    def Notify(self, app, _replaces, _icon, summary, body, _actions, _hints, _timeout):
        print(json.dumps({"app": app, "summary": summary, "body": body}), flush=True)
        self.count += 1
        return self.count

    @dbus.service.signal(NOTIFICATIONS, "us")
    def ActionInvoked(self, _id, _action):
        pass

    @dbus.service.method(NOTIFICATIONS, "u")
    def Click(self, id_):
        self.ActionInvoked(id_, "default")

    @dbus.service.method(NOTIFICATIONS, "", "as")
    def GetCapabilities(self):
        return ["body"]

    @dbus.service.method(NOTIFICATIONS, "", "ssss")
    def GetServerInformation(self):
        return "recorder", "tests", "1", "1.2"


class Portal(dbus.service.Object):
    """As in GNOME 48, for a user who picks other keys than those wished for: Ctrl+A and Ctrl+B."""

    def __init__(self, bus):
        super().__init__(bus, PORTAL_PATH)

    def respond(self, sender, options, code, results):
        caller = sender[1:].replace(".", "_")
        path = f"{PORTAL_PATH}/request/{caller}/{options['handle_token']}"
        signal = dbus.lowlevel.SignalMessage(path, "org.freedesktop.portal.Request", "Response")
        signal.append(code, results, signature="ua{sv}")
        self.connection.send_message(signal)
        return path

    @dbus.service.method(PROPS, "s", "a{sv}")
    def GetAll(self, _interface):
        return {"version": dbus.UInt32(1)}

    @dbus.service.method("org.freedesktop.host.portal.Registry", "sa{sv}")
    def Register(self, app, _options):
        if not Path(GLib.get_user_data_dir(), f"applications/{app}.desktop").exists():
            raise dbus.DBusException("no such app", name="org.freedesktop.portal.Error.Failed")
        self.app = app

    @dbus.service.method(SHORTCUTS, "a{sv}", "o", sender_keyword="sender")
    def CreateSession(self, options, sender=None):
        return self.respond(sender, options, 0, {})

    @dbus.service.method(SHORTCUTS, "oa(sa{sv})sa{sv}", "o", sender_keyword="sender")
    def BindShortcuts(self, session, shortcuts, _parent, options, sender=None):
        assert Gio.Application.id_is_valid(self.app), "GNOME would refuse"
        print(json.dumps([about["preferred_trigger"] for _, about in shortcuts]), flush=True)
        self.session, self.ids = session, [id_ for id_, _ in shortcuts]
        keys = ({"trigger_description": f"Press <Control>{key}"} for key in "ab")
        bound = list(zip(self.ids, keys, strict=False))
        return self.respond(sender, options, 2, {"shortcuts": dbus.Array(bound, "(sa{sv})")})

    @dbus.service.signal(SHORTCUTS, "osta{sv}")
    def Activated(self, _session, _id, _time, _options):
        pass

    @dbus.service.method(SHORTCUTS, "u")
    def Press(self, number):
        self.Activated(self.session, self.ids[number - 1], 0, {})

    @dbus.service.method(SHORTCUTS)
    def CloseSession(self):
        signal = dbus.lowlevel.SignalMessage(
            self.session, "org.freedesktop.portal.Session", "Closed"
        )
        signal.append({}, signature="a{sv}")
        self.connection.send_message(signal)


def serve(service, name):
    bus = dbus.SessionBus(mainloop=DBusGMainLoop())
    _keep = service(bus), dbus.service.BusName(name, bus, do_not_queue=True)
    print("ready", flush=True)
    GLib.MainLoop().run()


def properties(name, path, interface):
    bus = dbus.SessionBus()
    return bus.call_blocking(name, path, PROPS, "GetAll", "s", (interface,), byte_arrays=True)


def newest_item(timeout=60):
    """The bus name and properties of the most recently registered item."""
    deadline = time.monotonic() + timeout
    key = "RegisteredStatusNotifierItems"
    while not (items := properties(WATCHER, WATCHER_PATH, WATCHER)[key]):
        if time.monotonic() > deadline:
            sys.exit("no tray item registered")
        time.sleep(0.05)
    name, _, path = items[-1].partition("/")
    return name, properties(name, "/" + (path or "StatusNotifierItem"), ITEM)


def connect():
    name, item = newest_item()
    menu = dbus.SessionBus().get_object(name, item["Menu"], introspect=False)
    return dbus.Interface(menu, "com.canonical.dbusmenu")


def read(menu):
    def node(layout):
        id_, props, children = layout
        return {
            "id": int(id_),
            # In dbusmenu, "_" marks a mnemonic, "__" is an underscore.
            "label": re.sub("_(.)", r"\1", str(props.get("label", ""))),
            "enabled": bool(props.get("enabled", True)),
            "children": [node(c) for c in children if c[1].get("type") != "separator"],
        }

    return node(menu.GetLayout(0, -1, [], signature="iias")[1])["children"]


def click(menu, labels):
    level = read(menu)
    for label in labels:
        item = next((i for i in level if i["label"].startswith(label)), None)
        if item is None:
            sys.exit(f"no item {label!r} among {[i['label'] for i in level]}")
        level = item["children"]
    if not item["enabled"]:
        sys.exit(f"{label!r} is disabled")
    menu.Event(item["id"], "clicked", 0, 0, signature="isvu")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["watch"]:
            serve(Watcher, WATCHER)
        case ["notifications"]:
            serve(Notifications, NOTIFICATIONS)
        case ["portal"]:
            serve(Portal, PORTAL)
        case ["press", number]:
            portal = dbus.SessionBus().get_object(PORTAL, PORTAL_PATH)
            portal.Press(dbus.UInt32(number), dbus_interface=SHORTCUTS)
        case ["close-session"]:
            portal = dbus.SessionBus().get_object(PORTAL, PORTAL_PATH)
            portal.CloseSession(dbus_interface=SHORTCUTS)
        case ["item"]:
            # A digest stands for an icon's pixels.
            print(json.dumps(newest_item()[1], default=lambda b: hashlib.sha256(b).hexdigest()))
        case ["click-notification", number]:
            server = dbus.SessionBus().get_object(NOTIFICATIONS, "/org/freedesktop/Notifications")
            server.Click(dbus.UInt32(number), dbus_interface=NOTIFICATIONS)
        case ["menu"]:
            print(json.dumps(read(connect()), ensure_ascii=False))
        case ["click", *labels] if labels:
            click(connect(), labels)
        case _:
            sys.exit(__doc__)

//! Keys that are typed before a window's page can act on them. They wait here, in their order.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use gtk::prelude::*;
use gtk::{gdk, glib};
use tokio::sync::watch;

use crate::page::{FOCUS_PATIENCE, Page, Stage};

thread_local! {
    /// An incognito window that is about to take the focus. What is typed in another of our
    /// windows meanwhile is meant for it, and would be saved there.
    static OPENING: RefCell<Weak<Queue>> = const { RefCell::new(Weak::new()) };
}

struct Queue {
    window: glib::WeakRef<gtk::ApplicationWindow>,
    stage: watch::Receiver<Stage>,
    keys: RefCell<VecDeque<gdk::EventKey>>,
}

impl Queue {
    fn offer(self: &Rc<Self>, key: &gdk::EventKey) -> glib::Propagation {
        let owner = OPENING.with_borrow(Weak::upgrade).unwrap_or_else(|| self.clone());
        let is_next = Rc::ptr_eq(&owner, self) && self.keys.borrow().is_empty();
        if is_next && can_take(*self.stage.borrow(), key) {
            return glib::Propagation::Proceed;
        }
        // Each key says which modifiers were down with it.
        if !is_modifier(key) {
            owner.keys.borrow_mut().push_back(key.clone());
            owner.replay();
        }
        glib::Propagation::Stop
    }

    fn replay(&self) {
        let now = *self.stage.borrow();
        let next = || self.keys.borrow_mut().pop_front_if(|key| can_take(now, key));
        while let Some((window, key)) = self.window.upgrade().zip(next()) {
            window.propagate_key_event(&key);
        }
    }

    fn has_opened(self: &Rc<Self>) {
        if OPENING.with_borrow(|opening| opening.ptr_eq(&Rc::downgrade(self))) {
            OPENING.take();
        }
    }
}

pub fn hold_until_ready(window: &gtk::ApplicationWindow, page: &Page) {
    let mut stage = page.stage.subscribe();
    let queue = Rc::new(Queue {
        window: window.downgrade(),
        stage: stage.clone(),
        keys: RefCell::default(),
    });
    let (pressed, released) = (queue.clone(), queue.clone());
    window.connect_key_press_event(move |_, key| pressed.offer(key));
    window.connect_key_release_event(move |_, key| released.offer(key));

    if page.space.is_some() {
        OPENING.set(Rc::downgrade(&queue));
        let (focused, refused) = (queue.clone(), queue.clone());
        window.connect_is_active_notify(move |_| focused.has_opened());
        glib::timeout_add_local_once(FOCUS_PATIENCE, move || refused.has_opened());
    }
    glib::spawn_future_local(async move {
        while stage.changed().await.is_ok() {
            queue.replay();
        }
    });
}

/// The binding's own `is_modifier` misreads GDK's bit field.
fn is_modifier(key: &gdk::EventKey) -> bool {
    use gdk::keys::constants::{Hyper_R, ISO_Level3_Shift, Shift_L};
    (*Shift_L..=*Hyper_R).contains(&*key.keyval()) || key.keyval() == ISO_Level3_Shift
}

/// Any other key than these may mean something to the page's script.
fn can_take(stage: Stage, key: &gdk::EventKey) -> bool {
    let modifiers = key.state() & gtk::accelerator_get_default_mod_mask();
    let only_edits = match key.keyval().to_unicode() {
        Some('a') if modifiers == gdk::ModifierType::CONTROL_MASK => true,
        Some(letter) if gdk::ModifierType::SHIFT_MASK.contains(modifiers) => !letter.is_control(),
        _ => false,
    };
    stage == Stage::Ready || stage == Stage::TakesText && only_edits
}

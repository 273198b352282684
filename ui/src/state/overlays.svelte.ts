// What floats above the page: one menu, one dialog, the palette and the toasts.

import type { IconNode } from "lucide";
import { messageOf } from "../lib/ipc";
import type { PathGroup } from "../lib/receipt";
import type { Blocked, EarlierChat, PathNote } from "../lib/types";

export interface Action {
  label: string;
  run: () => unknown;
  icon?: IconNode;
  shortcut?: string;
  description?: string | null;
  checked?: boolean;
  danger?: boolean;
  /** The window's menu leaves it to the palette, since it has a button or is seldom wanted. */
  minor?: boolean;
}

export interface MenuSection {
  title?: string;
  actions: Action[];
}

export interface Menu {
  label: string;
  anchor: HTMLElement;
  sections: MenuSection[];
}

export interface Question {
  title: string;
  body?: string;
  /** The work that confirming would destroy. */
  warnings?: string[];
  notes?: PathGroup[];
  /** The confirming button's label. Without one, the dialog only informs. */
  confirm?: string;
  danger?: boolean;
  field?: { label: string; value: string };
}

/** Something that can be unticked: a chat, or else a file or a folder. */
export type Item = EarlierChat | { id: string; title: string; detail: string; snippet?: string };

/** What would happen with some items ticked. */
export interface Outcome {
  title: string;
  /** The real number of chats and files. */
  summary: string;
  items: Item[];
  changes: PathNote[];
  blocked: Blocked[];
  stays: PathNote[];
}

export interface Preview {
  body: string;
  confirm: string;
  /** What to mark in the items. */
  query?: string;
  /** With every item ticked. */
  first: Outcome;
  /** The items that have the query only inside a longer word. */
  inLongerWord?: Set<string>;
  /** The items that start unticked, and the outcome without them. */
  start?: { unticked: Set<string>; outcome: Outcome };
  outcomeOf: (ticked: string[]) => Promise<Outcome>;
}

export interface Toast {
  text: string;
  failed?: boolean;
  action?: Action;
  /** It stays until it is dismissed, as a failure does. */
  lasting?: boolean;
}

const TOAST_MS = 8000;

class Overlays {
  menu = $state.raw<Menu>();
  dialog = $state.raw<Question & { settle: (answer: string | undefined) => void }>();
  preview = $state.raw<Preview & { settle: (ticked: string[] | undefined) => void }>();
  palette = $state(false);
  /** The terminal in which an agent is being signed in. */
  signIn = $state.raw<{ title: string; terminal: string; done: () => void }>();
  toasts = $state.raw<Toast[]>([]);
  /** Read out by screen readers. */
  announcement = $state("");

  get modal(): boolean {
    return Boolean(this.dialog || this.preview || this.palette || this.signIn);
  }
}

export const overlays = new Overlays();

/** Resolves to the field's text, or to undefined if the dialog is dismissed. */
export function ask(question: Question): Promise<string | undefined> {
  overlays.dialog?.settle(undefined);
  overlays.menu = undefined;
  return new Promise((resolve) => {
    const dialog = {
      ...question,
      settle(answer: string | undefined) {
        if (overlays.dialog === dialog) overlays.dialog = undefined;
        resolve(answer);
      },
    };
    overlays.dialog = dialog;
  });
}

export async function confirm(question: Question): Promise<boolean> {
  return (await ask(question)) !== undefined;
}

/** A failure stays until it is dismissed. */
export function toast(notice: Toast): void {
  const others = overlays.toasts.filter(({ text }) => text !== notice.text);
  overlays.toasts = [...others.slice(-2), notice];
  if (!notice.failed && !notice.lasting) setTimeout(() => dismiss(notice), TOAST_MS);
}

export function dismiss(notice: Toast): void {
  overlays.toasts = overlays.toasts.filter((other) => other !== notice);
}

export function report(error: unknown): void {
  toast({ text: messageOf(error), failed: true });
}

export function announce(text: string): void {
  // The same words twice would not be read again.
  overlays.announcement = text === overlays.announcement ? `${text} ` : text;
}

import { FitAddon } from "@xterm/addon-fit";
import { SearchAddon } from "@xterm/addon-search";
import { WebLinksAddon } from "@xterm/addon-web-links";
import { type ITheme, Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { copyText } from "./clipboard";
import { desktop, engine, isNotFound } from "./ipc";
import { isComposing, mac, matches } from "./keys";
import { coalesced } from "./tasks";

const USUAL_COLUMNS = 80;

function openLink(_: MouseEvent, url: string): void {
  void desktop("open_link", { url });
}

function theme(): ITheme {
  const style = getComputedStyle(document.documentElement);
  const colour = (name: string) => style.getPropertyValue(`--${name}`).trim();
  return {
    background: colour("page"),
    foreground: colour("text"),
    cursor: colour("accent"),
    cursorAccent: colour("page"),
    selectionBackground: colour("line-strong"),
    selectionInactiveBackground: colour("line-strong"),
    red: colour("danger"),
    green: colour("added"),
    yellow: colour("warning"),
    blue: colour("syntax-name"),
    magenta: colour("syntax-keyword"),
  };
}

/** A screen for one of the engine's terminals. The engine keeps the scrollback, so a reload loses none. */
export class TerminalScreen {
  readonly #id: string;
  readonly #terminal: Terminal;
  readonly #search = new SearchAddon();
  readonly #life = new AbortController();
  readonly #resizes: ResizeObserver;
  /** Old output may hold queries, which were answered when it was new. */
  #replaying = false;

  constructor(id: string, element: HTMLElement) {
    this.#id = id;
    const terminal = new Terminal({
      fontFamily: getComputedStyle(element).getPropertyValue("--mono"),
      fontSize: 13,
      lineHeight: 1.15,
      scrollback: 10_000,
      minimumContrastRatio: 4.5,
      theme: theme(),
      logLevel: "off",
      linkHandler: { activate: openLink },
    });
    this.#terminal = terminal;
    const fit = new FitAddon();
    terminal.loadAddon(fit);
    terminal.loadAddon(this.#search);
    terminal.loadAddon(new WebLinksAddon(openLink));
    terminal.open(element);
    terminal.attachCustomKeyEventHandler((event) => this.#isForShell(event));
    this.#forwardInput();

    const resize = coalesced(async () => {
      const { cols, rows } = terminal;
      // It fails only once the terminal has ended, which `follow` reports.
      await engine("terminal_resize", { terminal: id, cols, rows }).catch(() => {});
    });
    if (element.offsetHeight) fit.fit();
    this.#resizes = new ResizeObserver(() => {
      if (!element.offsetHeight) return;
      fit.fit();
      resize();
    });
    this.#resizes.observe(element);
    const themes = new MutationObserver(() => (terminal.options.theme = theme()));
    themes.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    this.#life.signal.addEventListener("abort", () => themes.disconnect());
  }

  /** Widens the window, if it has less room than programs take for granted. */
  makeRoom(): void {
    const { cols, element } = this.#terminal;
    const width = element?.querySelector(".xterm-screen")?.clientWidth;
    if (!width || cols >= USUAL_COLUMNS) return;
    const missing = ((USUAL_COLUMNS - cols) * width) / cols + 2;
    void desktop("widen", { factor: 1 + missing / innerWidth });
  }

  /** Selects the match above (-1) or below (1), or with 0 the last. Returns whether there is one. */
  find(text: string, step: number): boolean {
    if (!step) this.#terminal.clearSelection();
    return step > 0 ? this.#search.findNext(text) : this.#search.findPrevious(text);
  }

  #isForShell(event: KeyboardEvent): boolean {
    // A terminal has no code for this key. Agents add a line at a line feed, and shells run it.
    if (matches(event, "Shift+Enter") && !isComposing(event)) {
      event.preventDefault();
      if (event.type === "keydown") this.#terminal.input("\n");
      return false;
    }
    const copy = matches(event, mac ? "Mod+C" : "Ctrl+Shift+C");
    const paste = matches(event, mac ? "Mod+V" : "Ctrl+Shift+V");
    if (copy && event.type === "keydown") {
      event.preventDefault();
      const selection = this.#terminal.getSelection();
      if (selection) void copyText(selection);
    }
    // Left alone, the paste key becomes the webview's own paste event.
    return !copy && !paste;
  }

  #forwardInput(): void {
    let pending = "";
    const flush = coalesced(async () => {
      const text = pending;
      pending = "";
      await engine("terminal_write", { terminal: this.#id, text }).catch(() => {});
    });
    this.#terminal.onData((text) => {
      if (this.#replaying && text.startsWith("\x1b")) return;
      pending += text;
      flush();
    });
  }

  /**
   * Shows output until the terminal ends (true) or this screen is disposed of (false).
   * `replayed`: an earlier page has shown the first of it.
   */
  async follow(replayed: boolean): Promise<boolean> {
    const { signal } = this.#life;
    try {
      for (let offset = 0; ;) {
        const output = await engine("terminal_read", { terminal: this.#id, offset });
        if (signal.aborted) return false;
        const bytes = Uint8Array.from(atob(output.data), (character) => character.charCodeAt(0));
        this.#replaying = replayed && offset === 0;
        // Waiting for the screen keeps a flood of output from piling up in the page.
        await new Promise<void>((drawn) => this.#terminal.write(bytes, drawn));
        this.#replaying = false;
        if (output.exited) return true;
        offset = output.offset;
      }
    } catch (error) {
      if (isNotFound(error)) return !signal.aborted;
      throw error;
    }
  }

  focus(): void {
    this.#terminal.focus();
  }

  dispose(): void {
    this.#life.abort();
    this.#resizes.disconnect();
    this.#terminal.dispose();
  }
}

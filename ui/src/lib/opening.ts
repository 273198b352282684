import type { Settings } from "./types";

interface Opening {
  incognito: boolean;
  /** Its first view has a composer. */
  onAChat: boolean;
  theme: Settings["theme"];
}

declare global {
  interface Window {
    __SENNIGHT__?: Opening;
  }
}

/** What the shell knew as it built this window, so that its first frame is right. */
export const opening = window.__SENNIGHT__ ?? { incognito: false, onAChat: false, theme: "system" };

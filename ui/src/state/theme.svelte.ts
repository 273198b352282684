import { MediaQuery } from "svelte/reactivity";
import type { Settings } from "../lib/types";
import { system } from "./system.svelte";

declare global {
  interface Window {
    /** The setting as the window opened, so that its first frame is right. */
    __SENNIGHT_THEME__?: Settings["theme"];
  }
}

const systemIsDark = new MediaQuery("prefers-color-scheme: dark");

export const theme = {
  get dark(): boolean {
    const chosen = system.settings?.theme ?? window.__SENNIGHT_THEME__ ?? "system";
    return chosen === "system" ? systemIsDark.current : chosen === "dark";
  },
};

export function followTheme(): void {
  $effect.root(() => {
    $effect.pre(() => {
      document.documentElement.dataset.theme = theme.dark ? "dark" : "light";
    });
  });
}

import { MediaQuery } from "svelte/reactivity";
import { opening } from "../lib/opening";
import { system } from "./system.svelte";

const systemIsDark = new MediaQuery("prefers-color-scheme: dark");

export const theme = {
  get dark(): boolean {
    const chosen = system.settings?.theme ?? opening.theme;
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

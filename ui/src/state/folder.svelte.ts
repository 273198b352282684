import { engine } from "../lib/ipc";
import { system } from "./system.svelte";

/** Why no chat in a folder is saved, if none is. Call it while a component is being made. */
export function alwaysIncognito(folder: () => string | null | undefined) {
  const dir = $derived(folder());
  let known = $state.raw<{ dir: string; why: string | null }>();
  $effect(() => {
    const asked = dir;
    known = undefined;
    if (!asked || !system.settings?.folders.length) return;
    void engine("folder_rule", { dir: asked }).then(
      ({ incognito }) => asked === dir && (known = { dir: asked, why: incognito }),
    );
  });
  return {
    get why(): string | undefined {
      return known?.why && known.dir === dir ? system.short(known.why) : undefined;
    },
  };
}

// The settings of single folders.

import { desktop, engine, type Params } from "../lib/ipc";
import { system } from "../state/system.svelte";

export async function setFolder(params: Params<"folder_set">): Promise<void> {
  system.settings = await engine("folder_set", params);
}

export async function addFolder(): Promise<void> {
  const dir = await desktop("pick_folder", {});
  if (dir) await setFolder({ dir });
}

export async function removeFolder(dir: string): Promise<void> {
  system.settings = await engine("folder_remove", { dir });
}

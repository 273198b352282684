<script lang="ts">
  import { onDestroy } from "svelte";
  import { engine, messageOf } from "../lib/ipc";
  import type { Entries } from "../state/entries.svelte";
  import FindBar from "../widgets/FindBar.svelte";

  const TYPING_PAUSE_MS = 120;

  let { id, entries }: { id: string; entries: Entries } = $props();
  // svelte-ignore state_referenced_locally
  let typed = $state(entries.found?.text ?? "");
  /** The entries that hold the text. Most are not on the page, so the engine looks. */
  let rows = $state.raw<number[]>();
  let problem = $state<string>();

  const text = $derived(typed.trim().toWellFormed());
  const place = $derived(rows?.indexOf(entries.found?.index ?? -1) ?? -1);
  const status = $derived(rows && (rows.length ? `${place + 1} of ${rows.length}` : "None"));

  $effect(() => {
    const sought = text;
    void entries.total;
    let outdated = false;
    const timer = setTimeout(async () => {
      try {
        const all = await engine("chat_find", { id, text: sought });
        if (!outdated) show(sought, all);
      } catch (error) {
        problem = messageOf(error);
      }
    }, TYPING_PAUSE_MS);
    return () => {
      outdated = true;
      clearTimeout(timer);
    };
  });

  onDestroy(() => (entries.found = undefined));

  function show(text: string, all: number[]) {
    rows = text ? all : undefined;
    problem = undefined;
    const index = all.at(-1);
    if (index === undefined) entries.found = undefined;
    else if (entries.found?.text !== text) entries.found = { index, text, mark: -1 };
  }

  function onstep(step: number) {
    const { found } = entries;
    if (!found || !rows) return;
    const marks = document.querySelectorAll(
      `#transcript [data-index="${found.index}"] mark`,
    ).length;
    const mark = (found.mark < 0 ? marks + found.mark : found.mark) + step;
    const index = rows.at((place + step) % rows.length) ?? found.index;
    if (mark >= 0 && mark < marks) entries.found = { ...found, mark };
    else entries.found = { ...found, index, mark: Math.min(step, 0) };
  }
</script>

<FindBar bind:text={typed} status={problem ?? status ?? ""} {onstep} />

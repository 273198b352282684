<script lang="ts">
  import {
    Brain,
    Check,
    CircleDashed,
    FileText,
    FolderInput,
    Globe,
    type IconNode,
    Pencil,
    Repeat,
    Search,
    SquareTerminal,
    Trash2,
    Wrench,
  } from "lucide";
  import { tail } from "../lib/ansi";
  import { changedLines } from "../lib/diff";
  import { baseName, relativeTo, unfenced } from "../lib/format";
  import type { Tool } from "../lib/types";
  import { useSought } from "../state/sought";
  import { system } from "../state/system.svelte";
  import Counts from "../widgets/Counts.svelte";
  import Icon from "../widgets/Icon.svelte";
  import Marked from "../widgets/Marked.svelte";
  import Spinner from "../widgets/Spinner.svelte";
  import Cautions from "./Cautions.svelte";
  import Coloured from "./Coloured.svelte";
  import Fold from "./Fold.svelte";
  import ToolDetail from "./ToolDetail.svelte";

  interface Props {
    tool: Tool;
    folder?: string | null;
    running: boolean;
    open: boolean;
    ontoggle: () => void;
  }

  const ICONS: Record<string, IconNode> = {
    read: FileText,
    edit: Pencil,
    delete: Trash2,
    move: FolderInput,
    search: Search,
    execute: SquareTerminal,
    think: Brain,
    fetch: Globe,
    switch_mode: Repeat,
  };

  let { tool, folder, running, open, ontoggle }: Props = $props();

  const sought = useSought();
  // Some agents call every edit "Editing files".
  const unnamed = $derived(
    tool.content
      .flatMap((part) => (part.type === "diff" ? [baseName(part.path)] : []))
      .filter((name) => !tool.title.includes(name)),
  );
  const title = $derived.by(() => {
    const said = system.short(relativeTo(folder, tool.title.slice(0, 500)));
    return unnamed.length ? `${said}: ${[...new Set(unnamed)].join(", ")}` : said;
  });
  const command = $derived(tool.kind === "execute" && tool.title === tool.input);
  const live = $derived(
    running && tool.kind === "execute" && ["pending", "in_progress"].includes(tool.status),
  );
  // A command says last what it is doing, and what went wrong.
  const lastLines = $derived.by(() => {
    if (open || !(live || tool.status === "failed")) return "";
    const texts = tool.content.flatMap((part) =>
      part.type === "text" ? [unfenced(part.text)] : [],
    );
    return tail(texts.at(-1)?.trim() ?? "", 500)
      .split(/\n+/)
      .slice(live ? -5 : -3)
      .join("\n");
  });
</script>

<Fold icon={ICONS[tool.kind] ?? Wrench} {open} {ontoggle}>
  {#snippet summary()}
    <span class="clip">
      {#if command}Run <code>{title}</code>{:else}<Marked
          text={title || "Tool"}
          query={sought()}
        />{/if}
    </span>
  {/snippet}
  {#snippet status()}
    {#if tool.status === "failed"}
      <span class="status failed">Failed</span>
    {:else if tool.status === "rejected"}
      <span class="status hint">Rejected</span>
    {:else if tool.status === "stopped"}
      <span class="status hint">Stopped</span>
    {:else if tool.status === "completed"}
      {#if !open}<Counts {...changedLines(tool.content)} />{/if}
      <Icon icon={Check} size={14} label="Done" />
    {:else if running && tool.status === "pending" && !lastLines}
      <Icon icon={CircleDashed} size={14} label="Pending" />
    {:else if running}
      <Spinner label="Running" />
    {/if}
  {/snippet}
  <ToolDetail {tool} {folder} />
</Fold>
{#if tool.status !== "pending"}<Cautions {tool} />{/if}
{#if lastLines}
  <div class={["reason", { failed: tool.kind !== "execute" }]}><Coloured output={lastLines} /></div>
{/if}

<style>
  code {
    margin-inline-start: 2px;
    font-size: 12px;
  }

  .status {
    flex: none;
  }

  .failed {
    color: var(--danger);
    font-size: 12px;
  }

  .reason {
    padding: 0 0 4px 22px;
  }

  .reason:not(.failed) {
    color: var(--muted);
    font: 12px/1.55 var(--mono);
  }
</style>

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
  import { relativeTo, unfenced } from "../lib/format";
  import type { Tool } from "../lib/types";
  import Icon from "../widgets/Icon.svelte";
  import Spinner from "../widgets/Spinner.svelte";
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

  const title = $derived(relativeTo(folder, tool.title.slice(0, 500)));
  const command = $derived(tool.kind === "execute" && tool.title === tool.input);
  const reason = $derived.by(() => {
    const texts = tool.content.flatMap((part) =>
      part.type === "text" ? [unfenced(part.text)] : [],
    );
    // A command says last what went wrong.
    return texts.at(-1)?.trim().slice(-300).split("\n").slice(-3).join("\n");
  });
</script>

<Fold icon={ICONS[tool.kind] ?? Wrench} {open} {ontoggle}>
  {#snippet summary()}
    <span class="clip">
      {#if command}Run <code>{title}</code>{:else}{title || "Tool"}{/if}
    </span>
  {/snippet}
  {#snippet status()}
    {#if tool.status === "failed"}
      <span class="status failed">Failed</span>
    {:else if tool.status === "rejected"}
      <span class="status hint">Rejected</span>
    {:else if tool.status === "completed"}
      <Icon icon={Check} size={14} label="Done" />
    {:else if running && tool.status === "pending"}
      <Icon icon={CircleDashed} size={14} label="Pending" />
    {:else if running}
      <Spinner label="Running" />
    {/if}
  {/snippet}
  <ToolDetail {tool} {folder} />
</Fold>
{#if tool.status === "failed" && reason && !open}
  <p class="reason failed verbatim">{reason}</p>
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
</style>

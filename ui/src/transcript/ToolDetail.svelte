<script lang="ts">
  import { hunksBetween } from "../lib/diff";
  import { baseName, unfenced } from "../lib/format";
  import { engine } from "../lib/ipc";
  import { fullPath, isImage } from "../lib/paths";
  import type { Tool } from "../lib/types";
  import { workspace } from "../state/workspace.svelte";
  import LongText from "../widgets/LongText.svelte";
  import PathLink from "../widgets/PathLink.svelte";
  import Thumbnail from "../widgets/Thumbnail.svelte";
  // Not loaded lazily: a request's buttons must never appear before what they approve.
  import Diff from "./Diff.svelte";
  import Output from "./Output.svelte";

  interface Props {
    tool: Tool;
    folder?: string | null;
    /** It has not run, so its text is the agent's explanation. */
    asked?: boolean;
  }

  const MOST_PATHS = 20;

  let { tool, folder, asked = false }: Props = $props();

  const chat = $derived(workspace.chat?.id);
  const command = $derived(tool.kind === "execute");
  const hasDiff = $derived(tool.content.some(({ type }) => type === "diff"));
  const paths = $derived(hasDiff || command ? [] : tool.paths.slice(0, MOST_PATHS));
  // An edit's arguments only repeat its diff, and a read's its path.
  const input = $derived.by(() => {
    const isRead = !asked && tool.kind === "read" && paths.length && tool.input?.startsWith("{");
    return (hasDiff && !command) || isRead ? null : tool.input;
  });
  const texts = $derived(tool.content.flatMap((part) => (part.type === "text" ? [part.text] : [])));
</script>

{#if input}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="printed input" tabindex="0"><LongText text={input} limit={20_000} /></div>
{/if}
{#if asked && tool.purpose && !texts.some((text) => text.includes(tool.purpose ?? ""))}
  <div class="said"><LongText text={tool.purpose} /></div>
{/if}
{#each paths as path, index (index)}
  <PathLink {path} {folder} />
  {#if chat && isImage(path) && tool.status === "completed"}
    <Thumbnail
      name={baseName(path)}
      source={engine("chat_image", { chat, path: fullPath(folder, path) })}
    />
  {/if}
{/each}
{#each tool.content as part, index (index)}
  {#if part.type === "diff"}
    <Diff
      path={part.path}
      {folder}
      hunks={hunksBetween(part.old_text ?? "", part.new_text, part.line ?? 1)}
      numbered={Boolean(part.line)}
    />
  {:else if asked}
    <div class="said"><LongText text={unfenced(part.text)} /></div>
  {:else if part.text.trim() && !(part.text === "[image]" && paths.some(isImage))}
    <Output text={unfenced(part.text)} {command} />
  {/if}
{:else}
  {#if !input && !paths.length && !asked}<Output text={tool.title} command={false} />{/if}
{/each}

<style>
  .input {
    background: var(--sunken);
  }

  .input :global(.verbatim) {
    /* A command must read in the order in which it runs. */
    direction: ltr;
    unicode-bidi: normal;
  }

  .said {
    font-size: 13px;
  }
</style>

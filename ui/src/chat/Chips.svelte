<script lang="ts">
  import { ClipboardList, File, type IconNode, Image, X } from "lucide";
  import { baseName, size } from "../lib/format";
  import type { Draft } from "../state/draft.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";
  import IconButton from "../widgets/IconButton.svelte";

  let { draft }: { draft: Draft } = $props();

  function remove(list: "pastes" | "attachments", index: number) {
    if (list === "pastes") draft.pastes = draft.pastes.toSpliced(index, 1);
    else draft.attachments = draft.attachments.toSpliced(index, 1);
    draft.save();
    workspace.focus();
  }
</script>

{#snippet chip(icon: IconNode, name: string, title: string, onclick: () => void)}
  <li class="chip" {title}>
    <Icon {icon} size={13} />
    <span class="clip">{name}</span>
    <IconButton small icon={X} label="Remove {name}" {onclick} />
  </li>
{/snippet}

{#if draft.pastes.length || draft.attachments.length}
  <ul aria-label="Attachments">
    {#each draft.pastes as paste, index (index)}
      {@render chip(
        ClipboardList,
        `Pasted text, ${size(new Blob([paste]).size)}`,
        `${paste.slice(0, 300)}…`,
        () => remove("pastes", index),
      )}
    {/each}
    {#each draft.attachments as file, index (index)}
      {const path = $derived(file.type === "path" ? file.path : file.name)}
      {const icon = $derived(/\.(png|jpe?g|gif|webp)$/i.test(path) ? Image : File)}
      {@render chip(icon, baseName(path), path, () => remove("attachments", index))}
    {/each}
  </ul>
{/if}

<style>
  ul {
    display: flex;
    flex-wrap: wrap;
    gap: 4px;
    max-height: 20vh;
    padding: 8px 8px 0;
    overflow-y: auto;
  }

  li {
    display: flex;
    align-items: center;
    gap: 5px;
    max-width: min(240px, 100%);
    padding-inline-start: 8px;
    border: 1px solid var(--line);
    border-radius: 7px;
    background: var(--sunken);
    font-size: 12px;
  }
</style>

<script lang="ts">
  import { ClipboardList, File, type IconNode, Image, X } from "lucide";
  import { baseName, size } from "../lib/format";
  import { engine } from "../lib/ipc";
  import { isImage } from "../lib/paths";
  import type { Attachment } from "../lib/types";
  import type { Draft } from "../state/draft.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";
  import IconButton from "../widgets/IconButton.svelte";
  import Thumbnail from "../widgets/Thumbnail.svelte";

  /** `quoted` shows how a text starts, for one that the user has not seen go in. */
  let { draft, quoted = false }: { draft: Draft; quoted?: boolean } = $props();

  const chat = $derived(workspace.chat?.id);

  async function picture(file: Attachment): Promise<string | null> {
    if (file.type === "data") return `data:${file.mime};base64,${file.data}`;
    return chat ? engine("chat_image", { chat, path: file.path }) : null;
  }

  function remove(list: "pastes" | "attachments", index: number) {
    if (list === "pastes") draft.pastes = draft.pastes.toSpliced(index, 1);
    else draft.attachments = draft.attachments.toSpliced(index, 1);
    draft.changed();
    draft.save();
    workspace.focus();
  }
</script>

{#snippet chip(
  icon: IconNode,
  name: string,
  title: string,
  onclick: () => void,
  image?: Attachment,
)}
  <li class="chip" {title}>
    <Icon {icon} size={13} />
    {#if image}<Thumbnail small {name} source={picture(image)} />{/if}
    <span class="clip">{name}</span>
    <IconButton small icon={X} label="Remove {name}" {onclick} />
  </li>
{/snippet}

{#if draft.pastes.length || draft.attachments.length}
  <ul aria-label="Attachments">
    {#each draft.pastes as paste, index (index)}
      {@render chip(
        ClipboardList,
        quoted ? paste.trim().slice(0, 80) : `Pasted text, ${size(new Blob([paste]).size)}`,
        `${paste.slice(0, 300)}…`,
        () => remove("pastes", index),
      )}
    {/each}
    {#each draft.attachments as file, index (index)}
      {const path = $derived(file.type === "path" ? file.path : file.name)}
      {const icon = $derived(isImage(path) ? Image : File)}
      {@render chip(
        icon,
        baseName(path),
        path,
        () => remove("attachments", index),
        isImage(path) ? file : undefined,
      )}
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

  li:has(:global(img)) > :global(svg) {
    display: none;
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

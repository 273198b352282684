<script lang="ts">
  import { Bot, X } from "lucide";
  import { removeFolder, setFolder } from "../actions/folders";
  import type { FolderSetting } from "../lib/types";
  import { system } from "../state/system.svelte";
  import IconButton from "../widgets/IconButton.svelte";
  import MenuButton from "../widgets/MenuButton.svelte";

  let { folders }: { folders: FolderSetting[] } = $props();

  const UNSET = "No default account";

  function accountMenu({ dir, agent }: FolderSetting) {
    const actions = [{ name: "", title: UNSET }, ...system.agents].map(({ name, title }) => ({
      label: title,
      checked: name === (agent ?? ""),
      run: () => setFolder({ dir, agent: name }),
    }));
    return [{ title: "New chats in it start with", actions }];
  }

  async function mark({ dir, incognito }: FolderSetting, box: HTMLInputElement) {
    // The box shows only what has been saved.
    box.checked = incognito;
    await setFolder({ dir, incognito: !incognito });
    box.checked = folders.find((folder) => folder.dir === dir)?.incognito ?? false;
  }
</script>

{#if folders.length}
  <ul>
    {#each folders as folder (folder.dir)}
      {const { dir, agent } = $derived(folder)}
      <li data-folder={dir}>
        <div class="line">
          <bdi class="grow verbatim">{dir}</bdi>
          <IconButton
            icon={X}
            small
            label="Remove the settings of {dir}"
            onclick={() => removeFolder(dir)}
          />
        </div>
        <div class="line choices">
          <MenuButton
            icon={Bot}
            label="Default account"
            text={agent ? system.agentTitle(agent) : UNSET}
            sections={() => accountMenu(folder)}
          />
          <label class="line">
            Always incognito
            <input
              type="checkbox"
              checked={folder.incognito}
              onchange={({ currentTarget }) => mark(folder, currentTarget)}
            />
          </label>
        </div>
        {#if agent && !system.agent(agent)}
          <p class="hint">There is no agent named {agent}. Choose another for its new chats.</p>
        {/if}
      </li>
    {/each}
  </ul>
{:else}
  <p class="hint">Give a folder a default account, or keep all its chats incognito.</p>
{/if}

<style>
  ul {
    border: 1px solid var(--line);
    border-radius: 10px;
    background: var(--raised);
    font-size: 13px;
  }

  li {
    padding: 5px 8px 5px 12px;
  }

  li + li {
    border-top: 1px solid var(--line);
  }

  .line {
    display: flex;
    align-items: center;
    gap: 8px;
    min-height: 28px;
  }

  .choices {
    flex-wrap: wrap;
    justify-content: space-between;
    margin-inline-start: -6px;
  }

  input {
    width: 16px;
    height: 16px;
    margin: 4px;
  }
</style>

<script lang="ts">
  import { Folder } from "lucide";
  import { choose } from "../actions/compose";
  import { baseName } from "../lib/format";
  import { recentFolders } from "../lib/launcher";
  import AgentList from "../pages/AgentList.svelte";
  import AgentSetup from "../pages/AgentSetup.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";

  /** Someone who starts typing needs the processor for their own agent. */
  const CHECK_DELAY_MS = 2000;

  let { needsSetup, firstUse }: { needsSetup: boolean; firstUse: boolean } = $props();

  const agent = $derived(system.agent(workspace.chat?.agent ?? system.nextAgent));
  const folders = $derived(
    recentFolders(workspace.chats.values()).filter((folder) => folder !== workspace.chat?.folder),
  );
</script>

{#if agent && needsSetup && agent.state !== "missing"}
  <AgentSetup {agent} />
{:else if needsSetup || firstUse}
  <section aria-labelledby="agents-title">
    <h3 id="agents-title" class="section-title">Agents</h3>
    <AgentList
      compact={!needsSetup}
      checkAfterMs={workspace.view.type === "new" ? CHECK_DELAY_MS : undefined}
    />
  </section>
{/if}

{#if folders.length && !needsSetup}
  <section aria-labelledby="folders-title">
    <h3 id="folders-title" class="section-title">Work in a recent folder</h3>
    <div class="buttons folders">
      {#each folders as dir (dir)}
        <button class="button" title={dir} onclick={() => choose({ dir })}>
          <Icon icon={Folder} size={13} />{baseName(dir)}
        </button>
      {/each}
    </div>
  </section>
{/if}

<style>
  h3 {
    margin-bottom: 6px;
  }
</style>

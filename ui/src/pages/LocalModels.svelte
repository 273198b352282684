<script lang="ts">
  import { Search } from "lucide";
  import { newLocalChat, newLocalWindow } from "../actions/local";
  import { engine } from "../lib/ipc";
  import type { LocalServer } from "../lib/types";
  import { system } from "../state/system.svelte";
  import Icon from "../widgets/Icon.svelte";

  let servers = $state.raw<LocalServer[]>();

  const chosen = $derived(system.settings?.local_model);

  async function choose(port: number, name: string) {
    system.settings = await engine("local_choose", { model: { port, name } });
  }
</script>

<section aria-labelledby="local">
  <div class="line">
    <h2 id="local" class="section-title grow">Local only</h2>
    <button class="quiet" onclick={async () => (servers = await engine("local_servers", {}))}>
      <Icon icon={Search} size={13} />Find local models
    </button>
  </div>
  <p class="hint">
    A local chat reaches one model on this machine, and nothing else.
    {#if chosen}New ones use {chosen}.{/if}
  </p>
  {#each servers ?? [] as { title, port, models } (port)}
    {#each models as { name, refusal } (name)}
      <label class="line">
        <input
          type="radio"
          name="local-model"
          disabled={refusal !== null}
          checked={name === chosen && port === system.settings?.local_port}
          onchange={() => choose(port, name)}
        />
        <span class="grow clip">{name}</span>
        <span class="hint">{refusal ? `Not local: ${refusal}` : `${title}, port ${port}`}</span>
      </label>
    {:else}
      <p>{title} on port {port} has no model yet.</p>
    {/each}
  {/each}
  {#if servers?.length === 0}
    <p role="status">No Ollama, llama.cpp or LM Studio was found. Start one, and look again.</p>
  {/if}
  {#if chosen}
    <div class="line">
      <button class="button" onclick={newLocalChat}>New local chat</button>
      <button class="button" onclick={newLocalWindow}>New local incognito window</button>
    </div>
  {/if}
</section>

<style>
  section {
    display: flex;
    flex-direction: column;
    gap: 6px;
  }

  .line {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 8px;
  }
</style>

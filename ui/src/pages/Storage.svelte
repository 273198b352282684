<script lang="ts">
  import { forget } from "../actions/earlier";
  import { AGES, daysAgo } from "../lib/ages";
  import { count, size } from "../lib/format";
  import { engine } from "../lib/ipc";
  import type { ToolStorage } from "../lib/types";
  import { toast } from "../state/overlays.svelte";
  import MenuButton from "../widgets/MenuButton.svelte";
  import Spinner from "../widgets/Spinner.svelte";

  let tools = $state.raw<ToolStorage[]>();

  async function load() {
    tools = await engine("earlier_storage", {});
  }

  async function forgetOlder({ agent, title }: ToolStorage, days: number, age: string) {
    const { chats } = await engine("earlier_list", { filter: { agent, before: daysAgo(days) } });
    if (!chats.length) return void toast({ text: `No chat with ${title} is older than ${age}.` });
    await forget(chats.map(({ id }) => id));
    await load();
  }

  function ages(tool: ToolStorage) {
    const actions = [...AGES].map(([days, age]) => ({
      label: `Older than ${age}…`,
      run: () => forgetOlder(tool, days, age),
    }));
    return [{ actions }];
  }
</script>

<!-- Measuring looks at every file, so it waits to be asked. -->
<details class="storage" ontoggle={({ currentTarget }) => currentTarget.open && load()}>
  <summary class="hint">Storage by tool</summary>
  <ul>
    {#each tools ?? [] as tool (tool.agent)}
      <li>
        <span class="grow">
          {tool.title}
          <span class="hint">{size(tool.bytes)} · {count(tool.chats, "chat")}</span>
        </span>
        {#if tool.read_only}
          <span class="hint">Read-only</span>
        {:else}
          <MenuButton label={tool.title} text="Forget older than…" sections={() => ages(tool)} />
        {/if}
      </li>
    {/each}
  </ul>
  {#if !tools}
    <Spinner label="Measuring" />
  {:else if !tools.length}
    <p class="hint">No other program's chats were found.</p>
  {/if}
</details>

<style>
  details[open] {
    margin-bottom: 4px;
    padding-bottom: 4px;
    border-bottom: 1px solid var(--line);
  }

  summary {
    line-height: 24px;
  }

  li {
    display: flex;
    align-items: center;
    gap: 8px;
    min-height: 28px;
    font-size: 13px;
  }
</style>

<script lang="ts">
  import { ShieldQuestionMark } from "lucide";
  import { relativeTo } from "../lib/format";
  import { incognito } from "../lib/ipc";
  import type { AgentRequest, Answer, Chat } from "../lib/types";
  import ToolDetail from "../transcript/ToolDetail.svelte";
  import RequestCard from "./RequestCard.svelte";

  interface Props {
    request: Extract<AgentRequest, { type: "permission" }>;
    chat: Chat;
    agent: string;
    onanswer: (answer: Answer) => void;
  }

  const WISHES: Record<string, string> = {
    execute: "to run a command",
    edit: "to change a file",
    delete: "to delete a file",
    move: "to move a file",
    read: "to read a file",
    fetch: "to fetch a page",
  };
  const ORDER = ["allow_once", "allow_always", "reject_once", "reject_always"];

  let { request, chat, agent, onanswer }: Props = $props();

  const tool = $derived(request.tool);
  const options = $derived(
    request.options.toSorted((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind)),
  );
  const selfEvident = $derived(
    tool.input === tool.title || tool.content.some(({ type }) => type === "diff"),
  );

  function pick(event: MouseEvent, option: string) {
    // The second half of a double click would approve the next request, which takes this place.
    if (event.detail <= 1) onanswer({ type: "option", option });
  }
</script>

<RequestCard icon={ShieldQuestionMark} title="{agent} asks {WISHES[tool.kind] ?? 'for permission'}">
  {#if !selfEvident}<p class="verbatim">{relativeTo(chat.folder, tool.title)}</p>{/if}
  <ToolDetail {tool} folder={chat.folder} />
  <p class="hint verbatim" title={chat.folder}>
    In {chat.scratch ? "this chat's scratch folder" : chat.folder}
  </p>
  <div class="buttons">
    {#each options as option, index (index)}
      <button
        class={["button", { primary: index === 0 && option.kind === "allow_once" }]}
        data-kind={option.kind}
        onclick={(event) => pick(event, option.id)}
      >
        {option.name}
      </button>
    {:else}
      <button class="button" onclick={() => onanswer({ type: "decline" })}>Decline</button>
    {/each}
  </div>
  {#if options.some(({ kind }) => kind.endsWith("always"))}
    <p class="hint">
      A choice to stop asking ends {incognito ? "when this window closes" : "with this chat"}.
    </p>
  {/if}
</RequestCard>

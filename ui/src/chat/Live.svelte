<script lang="ts">
  import { FileDiff } from "lucide";
  import { count } from "../lib/format";
  import { engine } from "../lib/ipc";
  import { shortcutLabel } from "../lib/keys";
  import type { Answer } from "../lib/types";
  import type { Conversation } from "../state/conversation.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Transcript from "../transcript/Transcript.svelte";
  import Counts from "../widgets/Counts.svelte";
  import Icon from "../widgets/Icon.svelte";
  import Spinner from "../widgets/Spinner.svelte";
  import Changes from "./Changes.svelte";
  import LinkRequest from "./LinkRequest.svelte";
  import Permission from "./Permission.svelte";
  import Problem from "./Problem.svelte";
  import Question from "./Question.svelte";

  let { conversation }: { conversation: Conversation } = $props();

  const chat = $derived(workspace.chats.get(conversation.id));
  const session = $derived(conversation.session);
  const agent = $derived(system.agentTitle(chat?.agent ?? ""));
  const activity = $derived.by(() => {
    if (session?.phase === "stopping") return "Stopping…";
    return session?.phase === "starting" ? `Starting ${agent}…` : "Working…";
  });

  const { id, entries, changes } = $derived(conversation);
  const running = $derived(chat?.running);
  const changed = $derived(changes.found?.files.length);
  const firstPermission = $derived(session?.requests.find(({ type }) => type === "permission"));

  $effect(() => {
    if (!running) changes.refresh();
  });

  async function answer(request: number, answer: Answer) {
    workspace.focus();
    conversation.entries.endRequests += 1;
    await engine("chat_answer", { chat: conversation.id, request, answer });
  }
</script>

{#if changes.covering}<Changes {conversation} />{:else}
  <Transcript
    {id}
    {entries}
    folder={chat?.folder}
    {running}
    asking={Boolean(session?.requests.length)}
  >
    {#each session?.requests ?? [] as request (request.id)}
      {#if request.type === "permission" && chat}
        <Permission
          {request}
          {chat}
          {agent}
          first={request.id === firstPermission?.id}
          onanswer={(choice) => answer(request.id, choice)}
        />
      {:else if request.type === "question"}
        <Question {request} {agent} onanswer={(choice) => answer(request.id, choice)} />
      {:else if request.type === "link"}
        <LinkRequest {request} {agent} onanswer={(choice) => answer(request.id, choice)} />
      {/if}
    {:else}
      {#if running}
        <p class="activity hint"><Spinner />{activity}</p>
      {:else}
        <Problem {conversation} />
        {#if changed}
          <button
            class="changed quiet"
            title="Changes ({shortcutLabel('Mod+G')})"
            onclick={() => {
              changes.shown = true;
              workspace.focus();
            }}
          >
            <Icon icon={FileDiff} size={14} />{count(changed, "file")} changed
            <Counts {...changes.total} />
          </button>
        {/if}
      {/if}
    {/each}
  </Transcript>
{/if}

<style>
  .changed {
    justify-self: start;
    margin-inline-start: -6px;
  }

  .activity {
    display: flex;
    align-items: center;
    gap: 9px;
    padding-inline-start: 1px;
  }
</style>

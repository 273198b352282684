<script lang="ts">
  import { engine } from "../lib/ipc";
  import type { Answer } from "../lib/types";
  import type { Conversation } from "../state/conversation.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Transcript from "../transcript/Transcript.svelte";
  import Spinner from "../widgets/Spinner.svelte";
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

  async function answer(request: number, answer: Answer) {
    workspace.focus();
    conversation.entries.endRequests += 1;
    await engine("chat_answer", { chat: conversation.id, request, answer });
  }
</script>

<Transcript entries={conversation.entries} folder={chat?.folder} running={chat?.running}>
  {#each session?.requests ?? [] as request (request.id)}
    {#if request.type === "permission" && chat}
      <Permission {request} {chat} {agent} onanswer={(choice) => answer(request.id, choice)} />
    {:else if request.type === "question"}
      <Question {request} {agent} onanswer={(choice) => answer(request.id, choice)} />
    {:else if request.type === "link"}
      <LinkRequest {request} {agent} onanswer={(choice) => answer(request.id, choice)} />
    {/if}
  {:else}
    {#if chat?.running}
      <p class="activity hint"><Spinner />{activity}</p>
    {:else}
      <Problem {conversation} />
    {/if}
  {/each}
</Transcript>

<style>
  .activity {
    display: flex;
    align-items: center;
    gap: 9px;
    padding-inline-start: 1px;
  }
</style>

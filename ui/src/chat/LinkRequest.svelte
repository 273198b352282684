<script lang="ts">
  import { ExternalLink } from "lucide";
  import { desktop } from "../lib/ipc";
  import type { AgentRequest, Answer } from "../lib/types";
  import LongText from "../widgets/LongText.svelte";
  import RequestCard from "./RequestCard.svelte";

  interface Props {
    request: Extract<AgentRequest, { type: "link" }>;
    agent: string;
    onanswer: (answer: Answer) => void;
  }

  let { request, agent, onanswer }: Props = $props();

  async function open(event: MouseEvent) {
    // The second half of a double click would open the next request's page.
    if (event.detail > 1) return;
    await desktop("open_link", { url: request.link.url });
    onanswer({ type: "accept" });
  }
</script>

<RequestCard icon={ExternalLink} title="{agent} asks you to open a page">
  <p class="verbatim">{request.link.message}</p>
  <div class="hint"><LongText text={request.link.url} limit={600} /></div>
  <div class="buttons">
    <button class="button primary" onclick={open}>Open {request.link.host}</button>
    <button class="button" onclick={() => onanswer({ type: "decline" })}>Decline</button>
  </div>
</RequestCard>

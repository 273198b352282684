<script lang="ts">
  import { Circle, CircleCheck, CircleDot, CircleX } from "lucide";
  import type { PlanStep } from "../lib/types";
  import Icon from "../widgets/Icon.svelte";

  const MARKS = {
    pending: { icon: Circle, label: "To do" },
    in_progress: { icon: CircleDot, label: "In progress" },
    completed: { icon: CircleCheck, label: "Done" },
    failed: { icon: CircleX, label: "Failed" },
    rejected: { icon: CircleX, label: "Rejected" },
    stopped: { icon: CircleX, label: "Stopped" },
  };

  let { steps }: { steps: PlanStep[] } = $props();
  const done = $derived(steps.filter(({ status }) => status === "completed").length);
</script>

<div class="plan">
  <p class="section-title">Plan · {done} of {steps.length} done</p>
  <ul>
    {#each steps as { status, text }, index (index)}
      <li class={status}>
        <Icon {...MARKS[status]} size={14} /><span class="verbatim">{text}</span>
      </li>
    {/each}
  </ul>
</div>

<style>
  .plan {
    padding: 8px 12px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    font-size: 13px;
  }

  li {
    display: flex;
    gap: 8px;
    margin-top: 4px;
  }

  li > :global(svg) {
    margin-top: 3px;
    color: var(--accent);
  }

  .pending > :global(svg),
  .completed {
    color: var(--muted);
  }
</style>

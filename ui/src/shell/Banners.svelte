<script lang="ts">
  import { FileDiff, Hourglass, ShieldOff, TriangleAlert } from "lucide";
  import { showReceipt, showReview } from "../actions/receipts";
  import { count } from "../lib/format";
  import { desktop, engine, incognito } from "../lib/ipc";
  import { atRisk } from "../state/atRisk.svelte";
  import { report } from "../state/overlays.svelte";
  import { system } from "../state/system.svelte";
  import { workspace } from "../state/workspace.svelte";
  import Icon from "../widgets/Icon.svelte";
  import PathList from "../widgets/PathList.svelte";

  const storeProblem = $derived(incognito ? undefined : system.status?.store_problem);
  const problem = $derived(storeProblem ?? workspace.listProblem);
  const overdue = $derived(
    workspace.expiring.filter(({ chat, left }) => chat.deletes_at || !left.amount),
  );
  const untold = $derived(system.info?.tray === false ? workspace.expiring : []);
  const allUntold = $derived(
    untold.length +
      (system.info?.tray === false ? atRisk.soon.filter(({ left }) => left.amount).length : 0),
  );
  const withFiles = $derived(
    (overdue.length ? overdue : untold).filter(({ chat }) => chat.has_files).length,
  );
  const view = $derived(workspace.view.type);
  let knowsOfLayer = $state(false);

  async function retry(workspaceId: string) {
    const receipt = await engine("workspace_purge", { workspaceId });
    await system.loadStatus();
    if (receipt.failed.length) report("Some of it still could not be removed.");
    else showReceipt("Cleanup finished.", receipt);
  }
</script>

<div class="banners">
  {#if problem}
    <div class="banner failed" role="alert">
      <Icon icon={TriangleAlert} />
      <p class="grow verbatim">{problem}</p>
      {#if !storeProblem}<button class="link" onclick={() => workspace.load()}>Retry</button>{/if}
    </div>
  {/if}
  {#each system.status?.unfinished ?? [] as receipt (receipt.space)}
    <div class="banner failed" role="alert">
      <Icon icon={TriangleAlert} />
      <div class="grow">
        Cleanup is not finished. This could not be removed:
        <PathList paths={receipt.failed} />
      </div>
      <button class="link" onclick={() => retry(receipt.space)}>Retry</button>
    </div>
  {/each}
  {#if incognito && system.status?.layer_problem && !knowsOfLayer}
    <div class="banner">
      <Icon icon={ShieldOff} />
      <p class="grow">
        This window is less private: {system.status.layer_problem.replace(/\.$/, "")}. The built-in
        agents still leave nothing, but hooks and other programs may.
      </p>
      <button class="link" onclick={() => (knowsOfLayer = true)}>Dismiss</button>
    </div>
  {/if}
  {#if system.status?.held && view !== "review"}
    <div class="banner">
      <Icon icon={FileDiff} />
      <p class="grow">
        {count(system.status.held, "change is", "changes are")} waiting for you.
      </p>
      <button class="link" aria-label="Review the changes" onclick={() => showReview()}>
        Review
      </button>
    </div>
  {/if}
  {#if system.info?.lost_changes && !incognito}
    <div class="banner">
      <Icon icon={TriangleAlert} />
      <p class="grow">
        {count(
          system.info.lost_changes,
          "change that was waiting for you was",
          "changes that were waiting for you were",
        )}
        lost at a logout, a restart or a disk clean-up.
      </p>
      <button class="link" onclick={() => desktop("dismiss_lost", {})}>Dismiss</button>
    </div>
  {/if}
  {#if system.settings?.problem && view !== "settings" && !incognito}
    <div class="banner">
      <Icon icon={TriangleAlert} />
      <p class="grow">The settings file has a mistake.</p>
      <button class="link" onclick={() => workspace.show({ type: "settings" })}>Show</button>
    </div>
  {/if}
  {#if (overdue.length || allUntold) && view !== "expiring"}
    <div class="banner">
      <Icon icon={Hourglass} />
      <p class="grow">
        {#if overdue.length}
          {count(overdue.length, "chat is", "chats are")} about to be deleted.
        {:else}
          {count(allUntold, "chat expires", "chats expire")} soon.
        {/if}
        {#if withFiles}{count(withFiles, "holds", "hold")} files.{/if}
      </p>
      <button class="link" onclick={() => workspace.show({ type: "expiring" })}>Review</button>
    </div>
  {/if}
</div>

<style>
  .banners {
    flex: none;
    max-height: 45vh;
    overflow-y: auto;
  }

  .banner {
    display: flex;
    align-items: start;
    gap: 8px;
    padding: 8px var(--gutter);
    border-bottom: 1px solid var(--line);
    background: var(--warning-soft);
    font-size: 13px;
    line-height: 20px;
  }

  .banner > :global(svg) {
    margin-top: 2px;
    color: var(--warning);
  }

  .failed {
    background: var(--danger-soft);
  }

  .failed > :global(svg) {
    color: var(--danger);
  }

  .link {
    margin-block: -2px;
    color: var(--text);
  }
</style>

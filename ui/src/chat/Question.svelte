<script lang="ts">
  import { MessageCircleQuestionMark } from "lucide";
  import type { AgentRequest, Answer, Field } from "../lib/types";
  import RequestCard from "./RequestCard.svelte";

  interface Props {
    request: Extract<AgentRequest, { type: "question" }>;
    agent: string;
    onanswer: (answer: Answer) => void;
  }

  let { request, agent, onanswer }: Props = $props();

  const isNumeric = (kind: Field["kind"]) => kind === "number" || kind === "integer";

  function valueOf({ kind, default: preset }: Field, given: string[]) {
    if (kind === "boolean") return given.length > 0;
    // Left out, a field that the user has cleared would get its default back.
    const cleared = preset !== null && !isNumeric(kind) && kind !== "one";
    if (!given.length && !cleared) return undefined;
    if (kind === "many") return given;
    if (!given.length) return "";
    return isNumeric(kind) ? Number(given[0]) : given[0];
  }

  function onsubmit(event: SubmitEvent & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const answers = request.fields.flatMap((field, index) => {
      const value = valueOf(field, form.getAll(`field-${index}`).map(String).filter(Boolean));
      return value === undefined ? [] : [[field.key, value] as const];
    });
    onanswer({ type: "form", values: Object.fromEntries(answers) });
  }
</script>

{#snippet caption(title: string, description: string | null)}
  <span class="verbatim">
    {title}{#if description}<span class="hint">{description}</span>{/if}
  </span>
{/snippet}

<RequestCard icon={MessageCircleQuestionMark} title="{agent} has a question">
  <p class="verbatim">{request.message}</p>
  <form {onsubmit} autocomplete="off">
    <!-- Names are positions: one that the agent chose could shadow a property of the form. -->
    {#each request.fields as field, index (index)}
      {const { kind, title, description, required, choices, default: preset } = $derived(field)}
      {const name = $derived(`field-${index}`)}
      {#if kind === "one" || kind === "many"}
        <fieldset>
          <legend>{@render caption(title, description)}</legend>
          {#each choices as choice, position (position)}
            <label class="choice">
              <input
                type={kind === "one" ? "radio" : "checkbox"}
                {name}
                value={choice.value}
                defaultChecked={[preset].flat().includes(choice.value)}
                required={required && kind === "one"}
              />
              {@render caption(choice.name, choice.description)}
            </label>
          {/each}
        </fieldset>
      {:else if kind === "boolean"}
        <label class="choice">
          <input type="checkbox" {name} defaultChecked={preset === true} />
          {@render caption(title, description)}
        </label>
      {:else}
        <label>
          {@render caption(title, description)}
          <input
            class="field"
            type={isNumeric(kind) ? "number" : kind}
            defaultValue={String(preset ?? "")}
            min={field.minimum}
            max={field.maximum}
            step={kind === "number" ? "any" : undefined}
            dir="auto"
            {name}
            {required}
          />
        </label>
      {/if}
    {/each}
    <div class="buttons">
      <button class="button primary">Answer</button>
      <button type="button" class="button" onclick={() => onanswer({ type: "decline" })}>
        Skip
      </button>
    </div>
  </form>
</RequestCard>

<style>
  form {
    display: grid;
    gap: 12px;
    font-size: 13px;
  }

  fieldset,
  legend {
    min-width: 0;
    margin: 0;
    padding: 0;
    border: 0;
  }

  .choice {
    display: flex;
    align-items: start;
    gap: 8px;
    padding-block: 4px;
  }

  .choice input {
    flex: none;
    margin: 4px 0 0;
  }

  .field {
    margin-top: 4px;
  }

  .hint {
    display: block;
  }
</style>

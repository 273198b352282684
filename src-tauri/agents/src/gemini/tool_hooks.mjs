// Has Gemini CLI's ACP session build each call through `withHooks`. If a release has changed so
// that this can't be done, it stops, rather than run tools that the user's hooks would block.
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

const BUILD = "const invocation = tool.build(args);";
const HOOKED = "const invocation = await sennightWithHooks(this.context.config, tool, args);";

export async function load(url, context, next) {
  const loaded = await next(url, context);
  const source = String(loaded.source ?? "");
  const start = source.indexOf("async runTool(");
  if (start < 0) return loaded;
  const method = source.slice(start, source.indexOf("\n  }\n", start));
  if (/Hook/.test(method)) return loaded;
  if (!method.includes(BUILD)) {
    throw new Error("This Gemini CLI would skip your tool hooks in a chat. Use `sennight run`.");
  }
  return { ...loaded, source: source.slice(0, start) + source.slice(start).replace(BUILD, HOOKED) };
}

function obey(verdict) {
  // A chat can't be made to ask on a hook's behalf, so that counts as a refusal.
  if (verdict?.shouldStopExecution() || verdict?.isBlockingDecision() || verdict?.isAskDecision()) {
    throw new Error(`Tool execution blocked: ${verdict.getEffectiveReason()}`);
  }
}

async function withHooks(config, tool, args) {
  // Gemini CLI has started itself again by now, and its tools need none of this.
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS?.replace(`--import=${import.meta.url}`, "");
  const hooks = config.getHookSystem();
  const before = await hooks?.fireBeforeToolEvent(tool.name, args);
  obey(before);
  const input = { ...args, ...before?.getModifiedToolInput?.() };
  const invocation = tool.build(input);
  const execute = invocation.execute.bind(invocation);
  invocation.execute = async (options) => {
    const result = await execute(options);
    const after = await hooks?.fireAfterToolEvent(tool.name, input, { ...result });
    obey(after);
    const more = after?.getAdditionalContext();
    const added = more ? [{ text: `<hook_context>${more}</hook_context>` }] : [];
    return more ? { ...result, llmContent: [result.llmContent ?? [], added].flat() } : result;
  };
  return invocation;
}

if (isMainThread && process.argv.some((word) => /^--(experimental-)?acp$/.test(word))) {
  globalThis.sennightWithHooks = withHooks;
  register(import.meta.url);
}

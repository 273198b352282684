import { invoke } from "@tauri-apps/api/core";
import { opening } from "./opening";
import type {
  DesktopInfo,
  DesktopRequest,
  Losses,
  Reply,
  Request,
  TimesLeft,
  WindowCommand,
} from "./types";

export const { incognito } = opening;

export type Params<M extends Request["method"]> = Extract<Request, { method: M }>["params"];

/** Calls the engine. Rejects with an `EngineError`. */
export function engine<M extends Request["method"]>(
  method: M,
  params: Params<M>,
): Promise<Extract<Reply, { method: M }>["result"]> {
  return invoke("engine", { request: { method, params } });
}

interface DesktopResults {
  info: DesktopInfo;
  first_commands: WindowCommand[];
  commands: WindowCommand[];
  losses: Losses | null;
  time_left: TimesLeft;
  open_terminal: boolean;
  read_text: string | null;
  pick_folder: string | null;
  pick_files: string[];
  export: string | null;
  save_key_list: string | null;
  save_receipt: string | null;
}

/** Calls the native shell. Rejects with an `EngineError`. */
export function desktop<M extends DesktopRequest["method"]>(
  method: M,
  params: Extract<DesktopRequest, { method: M }>["params"],
): Promise<M extends keyof DesktopResults ? DesktopResults[M] : null> {
  return invoke("desktop", { request: { method, params } });
}

export function messageOf(error: unknown): string {
  return error instanceof Object && "message" in error ? String(error.message) : String(error);
}

export function isNotFound(error: unknown): boolean {
  return error instanceof Object && "code" in error && error.code === "not_found";
}

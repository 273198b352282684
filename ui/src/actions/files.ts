import { desktop } from "../lib/ipc";
import { fullPath, lineOf } from "../lib/paths";

/** Opens a file that an agent cites, at its line if it names one. */
export function openCited(folder: string | null | undefined, cited: string): void {
  void desktop("open_file", { path: fullPath(folder, cited), line: lineOf(cited) });
}

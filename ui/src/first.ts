// All that runs before a window's first frame. The rest loads once there is a caret.

import "./styles/theme.css";
import "./styles/base.css";
import "./chat/early.css";
import { earlyField } from "./chat/earlyField";
import { desktop } from "./lib/ipc";
import { opening } from "./lib/opening";

/** A window that is out of sight draws no frame. */
const FRAME_PATIENCE_MS = 100;

const root = document.documentElement;
root.classList.toggle("incognito", opening.incognito);
const dark =
  opening.theme === "system"
    ? matchMedia("(prefers-color-scheme: dark)").matches
    : opening.theme === "dark";
root.dataset.theme = dark ? "dark" : "light";

const loadTheRest = () => void import("./main");
// After a reload the window may show anything.
const [load] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
if (opening.onAChat && load?.type !== "reload") {
  earlyField.open();
  const patience = setTimeout(loadTheRest, FRAME_PATIENCE_MS);
  // Before its first frame, WebKit drops a key that the field was given.
  requestAnimationFrame(() => {
    clearTimeout(patience);
    void desktop("take_text", {}).finally(loadTheRest);
  });
} else {
  earlyField.remove();
  loadTheRest();
}

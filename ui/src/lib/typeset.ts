import katex from "katex";
import "katex/dist/katex.min.css";

/** Draws the formula that an element holds as text. One with a mistake stays as it was written. */
export function typeset(element: HTMLElement): void {
  const drawn = document.createElement("span");
  try {
    katex.render(element.title, drawn, {
      displayMode: element.classList.contains("display"),
      // No link, image, class or style of the agent's choosing.
      trust: false,
      strict: "ignore",
      maxSize: 20,
      // These would write a part of the chat to the console.
      macros: { "\\message": "", "\\errmessage": "", "\\show": "" },
    });
  } catch {
    return;
  }
  element.replaceChildren(drawn);
}

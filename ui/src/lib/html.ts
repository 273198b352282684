// The only way from an agent's text to markup. The renderer writes none of the agent's own HTML,
// and the sanitizer then drops whatever is not on a short list.

import DOMPurify from "dompurify";
import { Marked, type Token } from "marked";
import { looksLikePath } from "./paths";

const SAFE_LINK = /^(https?:\/\/|mailto:)/i;

function escape(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function anchor(href: string, label: string): string {
  return `<a href="${escape(href)}" title="${escape(href)}">${label}</a>`;
}

const marked = new Marked({
  extensions: [
    {
      name: "maths",
      // As it was written, until it is typeset.
      renderer: ({ raw, text, display }) =>
        `<span class="maths${display ? " display" : ""}" title="${escape(String(text))}">${escape(raw)}</span>`,
    },
  ],
  renderer: {
    html: ({ text, block }) => (block ? `<p class="literal">${escape(text)}</p>` : escape(text)),
    // After a tag such as <code>, marked passes text through as if it were HTML.
    text: (token) => ("escaped" in token && token.escaped ? escape(token.text) : false),
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
    link({ href, raw, tokens }) {
      const label = this.parser.parseInline(tokens);
      if (SAFE_LINK.test(href)) return anchor(href, label);
      // Agents cite files as links; `renderBlock` makes buttons of those.
      const isFile = /^(file:|[a-z]:[\\/]|[^:]*(:\d+)*$)/i.test(href);
      return isFile ? `<span title="${escape(href)}">${label}</span>` : escape(raw);
    },
    // Loading an image would tell its server what the agent put in the address.
    image: ({ href, text }) => {
      const label = escape(text ? `Image: ${text}` : "Image");
      return SAFE_LINK.test(href) ? anchor(href, label) : label;
    },
  },
});

export function sanitize(html: string): DocumentFragment {
  const fragment = DOMPurify.sanitize(html, {
    ALLOWED_TAGS:
      "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr li ol p pre span strong table tbody td th thead tr ul".split(
        " ",
      ),
    ALLOWED_ATTR: ["align", "class", "href", "start", "title"],
    ALLOW_DATA_ATTR: false,
    ALLOW_ARIA_ATTR: false,
    RETURN_DOM_FRAGMENT: true,
  });
  return fragment ?? new DocumentFragment();
}

function decoded(href: string): string {
  try {
    return decodeURIComponent(href);
  } catch {
    return href;
  }
}

export function renderBlock(block: Token): DocumentFragment {
  const fragment = sanitize(marked.parser([block]));
  // A reply's headings sit under the page's own, whatever level the agent chose.
  for (const heading of fragment.querySelectorAll("h1, h2, h3, h4, h5, h6")) {
    heading.setAttribute("aria-level", "2");
  }
  for (const cited of fragment.querySelectorAll<HTMLElement>("span[title]:not(.maths), code")) {
    const isCode = cited.matches("code");
    const path = isCode ? cited.textContent : decoded(cited.title);
    if (!path || path.startsWith("#") || cited.closest("a, pre, button")) continue;
    if (isCode && !looksLikePath(path)) continue;
    const button = Object.assign(document.createElement("button"), { className: "path" });
    button.title = `Open ${path}`;
    button.dataset.path = path;
    cited.removeAttribute("title");
    cited.replaceWith(button);
    button.append(cited);
  }
  // A wide table or formula scrolls, also by keyboard.
  for (const wide of fragment.querySelectorAll("table, .display")) {
    wide.setAttribute("tabindex", "0");
  }
  return fragment;
}

import mermaid from "mermaid";

/** The address of a picture. As an image, an SVG can run no script and fetch nothing. */
export async function drawDiagram(source: string, dark: boolean) {
  mermaid.initialize({ securityLevel: "strict", theme: dark ? "dark" : "neutral" });
  const { svg } = await mermaid.render("diagram", source);
  const width = Number(/viewBox="\S+ \S+ (\S+)/.exec(svg)?.[1]) || undefined;
  return { url: `data:image/svg+xml,${encodeURIComponent(svg)}`, width };
}

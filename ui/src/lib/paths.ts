/** Where in the file, as in `a.py:12:3` or `a.py#L12-L20`. */
const PLACE = /(:\d+(-\d+)?){1,2}$|#L\d+(-L?\d+)?$/;
const FILE_NAME = /^[\p{L}\d_.@~/-]*[\p{L}\d_-]\.[a-z][a-z\d]{0,7}$/u;

/** Whether code in a reply names a file. Without a folder or a line, `a.b` could be anything. */
export function looksLikePath(code: string): boolean {
  const path = code.replace(PLACE, "");
  return (
    code.length < 300 &&
    FILE_NAME.test(path) &&
    (path !== code || path.includes("/")) &&
    !path.startsWith("~")
  );
}

/** The full path of a file that an agent cites. */
export function fullPath(folder: string | null | undefined, cited: string): string {
  const path = cited.replace(PLACE, "").replace(/^file:\/\/(\/(?=[a-z]:))?/i, "");
  return /^([/\\]|[a-z]:[/\\])/i.test(path) || !folder ? path : `${folder}/${path}`;
}

export function lineOf(cited: string): number | undefined {
  const line = Number(/\d+/.exec(PLACE.exec(cited)?.[0] ?? "")?.[0]);
  return line > 0 && line < 2 ** 31 ? line : undefined;
}

export function isImage(path: string): boolean {
  return /\.(png|jpe?g|gif|webp)$/i.test(path);
}

/** What chat, mail and editors do to text. Each takes a text and a number to vary it by. */

const eachLine = (text, change) => text.split("\n").map(change).join("\n");
const width = (n) => 40 + (n % 61);

function wordWrap(line, limit) {
  const lines = [];
  let rest = line;
  while (rest.length > limit) {
    const space = rest.lastIndexOf(" ", limit);
    const [word] = rest.slice(space + 1).split(" ");
    const atSpace = space > 0 && word.length <= limit;
    lines.push(rest.slice(0, atSpace ? space : limit));
    rest = rest.slice(atSpace ? space + 1 : limit);
  }
  return [...lines, rest].join("\n");
}

function quotedPrintable(line) {
  const bytes = [...new TextEncoder().encode(line)];
  const lines = [""];
  for (const [index, byte] of bytes.entries()) {
    const isPlain =
      (byte > 32 && byte < 127 && byte !== 61) || (byte === 32 && index < bytes.length - 1);
    const token = isPlain
      ? String.fromCharCode(byte)
      : `=${byte.toString(16).toUpperCase().padStart(2, "0")}`;
    if (lines.at(-1).length + token.length > 75) lines.push("");
    lines[lines.length - 1] += token;
  }
  return lines.join("=\n");
}

const escapeHtml = (text) =>
  text
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replaceAll('"', "&quot;");

/** What may also happen to a text that is already damaged. */
export const CARRIERS = {
  quoting: (text, n) => eachLine(text, (line) => ["> ", "> > ", ">>", "  > "][n % 4] + line),
  "JSON escaping": (text, n) => {
    const escaped = `log: reply=${JSON.stringify(text)}`;
    const unit = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
    return n % 2 ? escaped : escaped.replace(/[^ -~]|[<>&]/g, unit).replaceAll("/", "\\/");
  },
  "quoted-printable": (text) => eachLine(text, quotedPrintable).replaceAll("\n", "\r\n"),
};

export const REVERSIBLE = {
  ...CARRIERS,
  "hard wrapping": (text, n) => text.replace(new RegExp(`(.{${width(n)}})(?=.)`, "gu"), "$1\n"),
  "word wrapping": (text, n) => eachLine(text, (line) => wordWrap(line, width(n))),
  indenting: (text, n) => eachLine(text, (line) => (n % 2 ? "    " : "\t") + line),
  flattening: (text) => text.replaceAll("\n", " "),
  "doubled lines": (text) => text.replaceAll("\n", "\n\n"),
  HTML: (text, n) =>
    [
      `<div>${escapeHtml(text).replaceAll("\n", "<br>")}</div>`,
      `<pre>${escapeHtml(text).replaceAll("+", "&#43;")}</pre>`,
      eachLine(escapeHtml(text), (line) => `<p class="line">${line.replaceAll(" ", "&nbsp;")}</p>`),
    ][n % 3],
  typography: (text, n) =>
    (n % 2 ? text.replaceAll("---", "—").replaceAll("--", "–") : text.replaceAll("--", "—"))
      .replace(/"([^"]*)"/g, "“$1”")
      .replaceAll("'", "’"),
  "no-break spaces": (text) => text.replaceAll(" ", "\u00a0"),
  "form decoding": (text) => text.replaceAll("+", " "),
  "percent-encoding": (text) => encodeURIComponent(text),
};

export const LOSSY = {
  "losing a stretch": (text, n) =>
    text.slice(0, n % text.length) + text.slice((n % text.length) + 1 + (n % 40)),
  "losing every plus": (text) => text.replaceAll("+", ""),
  "cutting off": (text, n) => text.slice(0, n % text.length),
  "swapping neighbours": (text, n) => {
    const at = n % text.length;
    return text.slice(0, at) + text.charAt(at + 1) + text.charAt(at) + text.slice(at + 2);
  },
};

/** Putting a capsule's lines back after they were wrapped, folded, indented or run together. */
import { WHITE_SPACE } from "../../../base/characters.ts";
import { HEADER_ORDER, MAX_HEADERS } from "../../../capsule/envelope.ts";
import { RECIPIENTS_HEADER } from "../../../capsule/recipients.ts";
import { MIN_WRAP_WIDTH, type Repair, type RepairDraft } from "./draft.ts";

/** A capsule between its markers, ready to be verified. */
export interface Reading {
  head: string;
  payload: string;
  repairs: readonly Repair[];
}

/** A header as it arrived. */
interface WrappedHeader {
  name: string;
  /** Its value, cut at its line breaks. A free text's blank lines are left out. */
  lines: HeaderLine[];
}

interface HeaderLine {
  text: string;
  /** The length of its line, with the header's name if that is on it. */
  width: number;
}

/** What `after` adds to a value, given the line before it. Breaks are numbered through the head. */
type Join = (before: HeaderLine, after: string, index: number) => string;

const KNOWN_HEADERS = [...HEADER_ORDER, RECIPIENTS_HEADER];
const FREE_TEXT = /^(capsule_manifest|created_by|created_at|policy|filename|\w+_key_id)$/;
const MAX_DOUBTFUL_BREAKS = 24;

const broken = (word: string): string => [...word].join("\\n?");
const DASHES = String.raw`-(?:\n?-){0,9}`;
const OPENING = new RegExp(
  `^-{0,5}${broken("BEGIN")}\\s{1,80}${broken("AGENT")}\\s{1,80}${broken("CAPSULE")}\\n?${DASHES}`,
);
/** Longer than the dashes around a word in a file name. */
const RULE = String.raw`-(?:\n?-){2,9}`;
const DIVIDER = new RegExp(`${RULE}\\n?${broken("PAYLOAD")}\\n?${RULE}`);
const KNOWN_NAME = KNOWN_HEADERS.map(broken).join("|");
const NAME_ON_ITS_LINE = new RegExp(
  String.raw`\n[ \t]{0,64}(${KNOWN_NAME}|[\w-]{1,64}(?=: ))\n?:`,
  "g",
);
const NAME_AMONG_WORDS = new RegExp(
  String.raw`[ \n](${KNOWN_NAME}|[a-z][a-z0-9]{0,31}_\w{1,64})\n?:`,
  "g",
);

/** The likeliest reading first. A text whose markers are still altered has none. */
export function* readings({ text, repairs }: RepairDraft): Generator<Reading> {
  const { head, payload } = betweenMarkers(text) ?? {};
  // Bytes that were not UTF-8 are lost for good, and an unsigned capsule would not show it.
  if (head === undefined || payload === undefined || head.includes("\ufffd")) return;
  if (repairs.length > 0) yield { head, payload, repairs };

  // Markdown's hard break, two spaces at the end of each line, would pass for part of a wrapped value.
  const fields = splitFields(head.startsWith("  \n") ? head.replaceAll("  \n", "\n") : head);
  if (fields.length === 0) return;
  const squeezed = `\n${payload.replace(WHITE_SPACE, "")}\n`;
  const restored = `\n${payload.replaceAll("\n", "").replaceAll(" ", "+")}\n`;
  for (const join of joins(fields)) {
    const rebuilt = joinFields(fields, join, "");
    yield { head: rebuilt, payload: squeezed, repairs: [...repairs, "line-breaks"] };
    const withPlus = joinFields(fields, join, "+");
    if (withPlus === rebuilt && restored === squeezed) continue;
    yield { head: withPlus, payload: restored, repairs: [...repairs, "plus-signs"] };
  }
}

function betweenMarkers(text: string): { head: string; payload: string } | undefined {
  const opening = OPENING.exec(text);
  const divider = opening && DIVIDER.exec(text);
  if (!opening || !divider) return undefined;
  // Base64 has no dash, so the next one must start the END marker, or text would be dropped unseen.
  const start = divider.index + divider[0].length;
  const end = text.indexOf("-", start);
  if (end < 0 || text.slice(end).replace(/[\s>-]+/g, "") !== "ENDAGENTCAPSULE") return undefined;
  return { head: text.slice(opening[0].length, divider.index), payload: text.slice(start, end) };
}

/** None when text lies ahead of the first header, since it would be dropped unseen. */
function splitFields(head: string): WrappedHeader[] {
  const maxLines = 4 * MAX_HEADERS + head.length / MIN_WRAP_WIDTH;
  if (head.split("\n", maxLines + 1).length > maxLines) return [];
  const names = findNames(head);
  if (head.slice(0, names[0]?.from).trim() !== "") return [];
  return names.map(({ name, from, to }, index) => {
    const texts = head
      .slice(to, names[index + 1]?.from)
      .replace(/^ /, "")
      .split("\n");
    const lines = texts.map((text, line) => ({
      text,
      width: text.length + (line === 0 ? to - from : 0),
    }));
    return {
      name,
      lines: isFreeText(name) ? lines.filter(({ text }) => text.trim() !== "") : lines,
    };
  });
}

function findNames(head: string): { name: string; from: number; to: number }[] {
  const flattened = !/^[ \t]*\n[^\n:]{0,64}:[^\n:]{0,64}\n/.test(head);
  const boundary = flattened ? NAME_AMONG_WORDS : NAME_ON_ITS_LINE;
  const names: { name: string; from: number; to: number }[] = [];
  for (const { 0: whole, 1: spelling = "", index: from } of head.matchAll(boundary)) {
    const name = spelling.replaceAll("\n", "");
    // Run together, a name may be words in a value: the manifest's, or those of an earlier header.
    const followsBrace = head
      .slice(Math.max(0, from - 64), from)
      .trimEnd()
      .endsWith("}");
    if (names.at(-1)?.name === "capsule_manifest" && !followsBrace) continue;
    if (flattened && names.some((earlier) => earlier.name === name)) continue;
    if (names.push({ name, from, to: from + whole.length }) > MAX_HEADERS) return [];
  }
  return names;
}

/**
 * A wrapper breaks a full line anywhere, and a shorter one in place of a space. Only a signature
 * can tell when it did both at once, so each break is also tried the other way.
 */
function* joins(fields: readonly WrappedHeader[]): Generator<Join> {
  const full = fields
    .flatMap(({ lines }) => lines)
    .reduce((most, { width }) => Math.max(most, width), 0);
  const wasSpace = ({ text, width }: HeaderLine, after: string): boolean =>
    width < full && !/[ -]/.test(text.slice(-1)) && !after.startsWith(" ");
  const byWidth =
    (flipped: number): Join =>
    (before, after, index) =>
      wasSpace(before, after) !== (index === flipped) ? ` ${after}` : after;

  yield byWidth(-1);
  const breaks = fields
    .filter(({ name }) => isFreeText(name))
    .reduce((count, { lines }) => count + lines.length - 1, 0);
  if (breaks <= 0) return;
  yield (_, after) => after.trimStart();
  yield (before, after) => (before.text.endsWith(" ") ? "" : " ") + after.trimStart();
  for (let index = 0; index < Math.min(breaks, MAX_DOUBTFUL_BREAKS); index++) yield byWidth(index);
}

/** `space` is what a space stands for in a value that can have none. */
function joinFields(fields: readonly WrappedHeader[], join: Join, space: "" | "+"): string {
  let breaks = 0;
  const mended = ({ name, lines }: WrappedHeader): string => {
    if (!isFreeText(name)) return lines.map(({ text }) => text.replace(/\s/g, space)).join("");
    const joined = lines.map(({ text }, index) => {
      const before = lines[index - 1];
      return before ? join(before, text, breaks++) : text;
    });
    return joined.join("").trim();
  };
  return `\n${fields.map((field) => `${field.name}: ${mended(field)}\n`).join("")}`;
}

function isFreeText(name: string): boolean {
  return FREE_TEXT.test(name) || !KNOWN_HEADERS.includes(name);
}

/** Lines that are not the capsule's: a page's footer and header, or another program's log lines. */
import { MAX_HEADERS } from "../../../capsule/envelope.ts";
import { MIN_WRAP_WIDTH, type Repair } from "./draft.ts";

const MAX_INSERTED_LENGTH = 300;
const HEADER = /^[a-z][\w-]*:(?: |$)/;
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;
const PAGE_NUMBER = /\bpage +\d+|^\W{0,4}\d{1,4}(?: ?(?:of|\/) ?\d{1,4})?\W{0,4}$/i;

/** A line that is not blank. */
interface Line {
  raw: string;
  text: string;
  /** A blank line or a page break lies beside it. */
  standsApart: boolean;
  /** One lies before it, so it is hardly the rest of a wrapped line. */
  followsGap: boolean;
}

/** Lines that cannot be the capsule's, and lines that may not be. */
interface Strangers {
  certain: Line[];
  possible: Line[];
}

/** The text less the lines that cannot be the capsule's, and then less the doubtful ones too. */
export function* undoInsertedLines(text: string, undone: readonly Repair[]): Generator<string> {
  const lines = text.includes("-PAYLOAD-") ? linesOf(text) : [];
  const divider = lines.findIndex((line) => /^-+PAYLOAD-+$/.test(line.text));
  if (divider < 0) return;
  // In a log, any line at all may fall between two of the capsule's.
  const isLog = undone.includes("line-frames");
  const head = strangersInHead(lines.slice(1, divider), isLog);
  const payload = strangersInPayload(lines.slice(divider + 1, -1));

  const certain = [...head.certain, ...payload.certain];
  const choices = [certain];
  if (payload.possible.length > 0) choices.push([...certain, ...payload.possible]);
  if (head.possible.length > 0)
    choices.push(...choices.map((choice) => [...choice, ...head.possible]));
  // The rest of a wrapped hash may be all digits, and then looks like a page number after a footer.
  const digits = new Set(head.certain.filter(({ text }) => /^\d+$/.test(text)));
  if (digits.size > 0 && !lines.some(isWholeManifest))
    choices.push(...choices.map((choice) => choice.filter((line) => !digits.has(line))));
  for (const strangers of choices) {
    const dropped = new Set(isLog ? strangers : mechanical(strangers));
    if (dropped.size === 0) continue;
    const kept = lines.filter(
      (line) => !dropped.has(line) || line.text.length > MAX_INSERTED_LENGTH,
    );
    yield kept.map(({ raw }) => raw.replace("\f", "")).join("\n");
  }
}

/** None for a text that is nearly all line breaks. */
function linesOf(text: string): Line[] {
  const maxLines = MAX_HEADERS + Math.floor(text.length / MIN_WRAP_WIDTH);
  const all = text.split("\n", maxLines + 1);
  if (all.length > maxLines) return [];
  const isGap = (line: string | undefined): boolean => line?.trim() === "" || line?.[0] === "\f";
  return all
    .map((raw, at) => {
      const followsGap = isGap(all[at - 1]) || isGap(raw);
      return { raw, text: raw.trim(), standsApart: followsGap || isGap(all[at + 1]), followsGap };
    })
    .filter((line) => line.text !== "");
}

/** Those that hold a number or no word, stand apart, or recur. A remark that someone typed does not. */
function mechanical(lines: readonly Line[]): Line[] {
  const counts = new Map<string, number>();
  for (const { text } of lines) counts.set(text, (counts.get(text) ?? 0) + 1);
  return lines.filter(
    ({ text, standsApart }) =>
      standsApart || counts.get(text) !== 1 || /\d/.test(text) || !/\p{L}/u.test(text),
  );
}

/** A line that is no header may still continue one, above all if the head was wrapped. */
function strangersInHead(lines: readonly Line[], isLog: boolean): Strangers {
  // The manifest is the longest header, so a head in which it is whole has not been wrapped.
  const isWrapped = !lines.some(isWholeManifest);
  const strangers: Strangers = { certain: [], possible: [] };
  for (const line of lines) {
    const { text, standsApart, followsGap } = line;
    if (HEADER.test(text) || (isWrapped && /["{}]/.test(text))) continue;
    const isProse = text.includes(" ") || /^[-*[(<]/.test(text);
    const isPageNumber =
      PAGE_NUMBER.test(text) && (isProse || (isWrapped ? followsGap : standsApart));
    if (isPageNumber || (!isWrapped && (isProse || isLog))) strangers.certain.push(line);
    else if (isProse || (standsApart && /^(?:\p{Lu}\p{L}+|\d{1,4})$/u.test(text)))
      strangers.possible.push(line);
  }
  return strangers;
}

/** A line may also be wrapped just after an inner object. Writers put the task's id last. */
function isWholeManifest({ text }: Line): boolean {
  return text.startsWith("capsule_manifest: {") && text.includes('"task_id"') && text.endsWith("}");
}

/** A page number or a single word is base64 too, but far shorter than the lines around it. */
function strangersInPayload(lines: readonly Line[]): Strangers {
  const symbols = lines.filter(({ text }) => BASE64.test(text));
  const width = symbols.reduce((most, { text }) => Math.max(most, text.length), 0);
  const isFull = ({ text }: Line): boolean => 2 * text.length > width;
  const count = symbols.filter(isFull).reduce((sum, { text }) => sum + text.length, 0);
  // The one short line that belongs is the last, which makes up a whole number of groups of four.
  const fitting = symbols
    .slice(symbols.findLastIndex(isFull) + 1)
    .filter(({ text }) => (count + text.length) % 4 === 0);
  const lastLine = fitting.find(({ text }) => !PAGE_NUMBER.test(text)) ?? fitting[0];
  return {
    certain: lines.filter(({ text }) => !BASE64.test(text)),
    possible: symbols.filter((line) => !isFull(line) && line !== lastLine),
  };
}

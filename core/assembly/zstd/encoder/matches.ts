// Match finding: turns a block into literals and sequences.
//
// The search is greedy. At each byte it tries the latest offset, then the last place that began
// with the same 8 bytes, then the last that began with the same 5 or 6. A caller that prefers
// speed goes without that last try, which a `shift` of zero stands for.

import { copyShort } from "../copy";
import {
  exchangeLong,
  exchangeShort,
  hashOf,
  shortShift,
  slotMask,
  WINDOW_SIZE,
} from "./hash-tables";
import { LITERALS_LENGTH, MATCH_LENGTH, OFFSET, SEQUENCE_SIZE } from "./sequence-codes";

export const SHORTEST_MATCH: u32 = 4;
/** No search starts this near a block's end, so that only its own bytes are ever hashed. */
const TAIL: usize = 10;
/** From this size on, about 1% of compression is given up for a tenth more speed. */
const LARGE_CONTENT: u32 = 4 << 20;

/** How many bytes a short match must share. Zero if none is looked for. */
let shortRun: u32 = 0;
/** The step grows by one for each 2 ** this many bytes without a match, to pass quickly over noise. */
let hasteLog: u32 = 0;

export let literalsEnd: usize = 0;
export let sequencesEnd: usize = 0;

// The tables know nothing of the inside of a long match, so only these can find the rest of one
// that a block's end has cut.
let carriedLatestOffset: u32 = 1;
let carriedEarlierOffset: u32 = 1;

export function chooseSearch(contentSize: u32): void {
  const isLarge = contentSize >= LARGE_CONTENT;
  shortRun = isLarge ? 6 : 5;
  hasteLog = isLarge ? 5 : 8;
}

export function skipShortMatches(): void {
  shortRun = 0;
}

export function forgetOffsets(): void {
  carriedLatestOffset = 1;
  carriedEarlierOffset = 1;
}

/** Matches may reach back to `history`. Fills `literals` and `sequences`. */
export function findMatches(
  history: usize,
  start: usize,
  end: usize,
  literals: usize,
  sequences: usize,
): void {
  literalsEnd = literals;
  sequencesEnd = sequences;
  const mask = slotMask;
  const shift: u64 = shortRun ? shortShift(shortRun) : 0;
  const haste = hasteLog;
  const last = end - TAIL;
  let unmatched = start;
  let at = max(start, history + 1);
  let latestOffset = min(carriedLatestOffset, u32(at - history));
  let earlierOffset = min(carriedEarlierOffset, u32(at - history));
  while (at < last) {
    const word = load<u64>(at);
    const place = u32(at - history);
    const longOffset = exchangeLong(hashOf(word), place, mask);
    const shortOffset = shift ? exchangeShort(hashOf(word), place, mask, shift) : WINDOW_SIZE;
    let offset = longOffset;
    if (load<u32>(at + 1 - latestOffset) == u32(word >> 8)) {
      offset = latestOffset;
      at++;
    } else if (longOffset >= WINDOW_SIZE || load<u64>(at - longOffset) != word) {
      if (shortOffset >= WINDOW_SIZE || load<u32>(at - shortOffset) != u32(word)) {
        at += 1 + ((at - unmatched) >> haste);
        continue;
      }
      // A long match at the next byte is worth a literal.
      const nextWord = load<u64>(at, 1);
      offset = exchangeLong(hashOf(nextWord), place + 1, mask);
      if (offset < WINDOW_SIZE && load<u64>(at + 1 - offset) == nextWord) at++;
      else offset = shortOffset;
    }
    remember(history, place + 2, mask, shift);
    if (offset != latestOffset) earlierOffset = latestOffset;
    latestOffset = offset;

    const matchEnd = endOfMatch(at, offset, end);
    if (at - offset >= history + 16) at = startOfMatch(at, offset, unmatched);
    copyShort(literalsEnd, unmatched, at - unmatched);
    literalsEnd += at - unmatched;
    addSequence(at - unmatched, matchEnd - at, offset);
    at = unmatched = matchEnd;
    if (at >= last) break;
    remember(history, u32(at - history) - 1, mask, shift);

    // Records often go back to the earlier offset straight after a field that differs.
    if (load<u32>(at) == load<u32>(at - earlierOffset)) {
      latestOffset = earlierOffset;
      earlierOffset = offset;
      unmatched = endOfMatch(at, latestOffset, end);
      addSequence(0, unmatched - at, latestOffset);
      at = unmatched;
    }
  }
  memory.copy(literalsEnd, unmatched, end - unmatched);
  literalsEnd += end - unmatched;
  carriedLatestOffset = latestOffset;
  carriedEarlierOffset = earlierOffset;
}

/** Only a few places inside a match are entered in the tables. @inline */
function remember(history: usize, place: u32, mask: u32, shift: u64): void {
  const hash = hashOf(load<u64>(history + place));
  exchangeLong(hash, place, mask);
  if (shift) exchangeShort(hash, place, mask, shift);
}

/** @inline */
function addSequence(literalsLength: usize, matchLength: usize, offset: u32): void {
  const sequence = sequencesEnd;
  store<u32>(sequence, literalsLength, LITERALS_LENGTH);
  store<u32>(sequence, matchLength, MATCH_LENGTH);
  store<u32>(sequence, offset, OFFSET);
  sequencesEnd = sequence + SEQUENCE_SIZE;
}

/** Looks at the 16 bytes before the match and its source, which is nearly always enough. @inline */
function startOfMatch(at: usize, offset: u32, earliest: usize): usize {
  const same = clz(~(matchingBits(at - 16, offset) << 16));
  return at - min<usize>(same, at - earliest);
}

/** @inline */
function endOfMatch(at: usize, offset: u32, end: usize): usize {
  let same = sameBytes(at, offset);
  while (same == 16) {
    at += 16;
    if (at >= end) return end;
    same = sameBytes(at, offset);
  }
  return min(at + same, end);
}

/** How many of the next 16 bytes match, up to the first that does not. @inline */
function sameBytes(at: usize, offset: u32): u32 {
  return ctz(~matchingBits(at, offset));
}

/** A bit for each of the next 16 bytes that matches. @inline */
function matchingBits(at: usize, offset: u32): u32 {
  return i8x16.bitmask(i8x16.eq(load<v128>(at), load<v128>(at - offset)));
}

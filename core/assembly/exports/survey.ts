import { pushPlace, read, readSymbols, reset, spanCount } from "../text/survey";
import { returnWords } from "../text/words";

export function start(limit: u32): void {
  reset(limit);
}

export function feed(text: usize, length: usize): usize {
  read(text, length);
  return returnWords();
}

export function passSymbols(count: u32): void {
  readSymbols(count);
}

export function place(): usize {
  pushPlace();
  return returnWords();
}

export function count(kind: u32): u32 {
  return spanCount(kind);
}

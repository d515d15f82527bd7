import { dismiss, RETURN_AREA, retain, returnList } from "../abi";
import { Fault, fault } from "../zstd/decoder/fault";
import {
  decodeRun,
  forgetDecoding,
  promisedSize,
  runStart,
  startDecoding,
} from "../zstd/decoder/frames";
import { cursor } from "../zstd/decoder/history";
import { appendInput } from "../zstd/decoder/input";
import {
  encodePiece,
  forgetEncoding,
  output,
  outputEnd,
  startEncoding,
} from "../zstd/encoder/frame";
import { skipShortMatches } from "../zstd/encoder/matches";

enum Job {
  None = 0,
  Compression = 1,
  Decompression = 2,
}

let job = Job.None;

export function beginCompression(size: u32): void {
  assert(job == Job.None);
  job = Job.Compression;
  startEncoding(size);
}

export function preferSpeed(): void {
  assert(job == Job.Compression);
  skipShortMatches();
}

export function compress(piece: usize, length: usize): usize {
  assert(job == Job.Compression);
  encodePiece(piece, length);
  return returnList(output, outputEnd - output);
}

export function beginDecompression(size: u32, limit: u32): void {
  assert(job == Job.None);
  job = Job.Decompression;
  startDecoding(size, limit);
  retain();
}

export function feed(piece: usize, length: usize): void {
  assert(job == Job.Decompression);
  appendInput(piece, length);
}

export function decompress(): usize {
  assert(job == Job.Decompression);
  const status = decodeRun();
  retain();
  if (fault != Fault.None) {
    store<u8>(RETURN_AREA, 1);
    store<u8>(RETURN_AREA, fault, 4);
    return RETURN_AREA;
  }
  store<usize>(RETURN_AREA, promisedSize(), 4);
  store<u8>(RETURN_AREA, status, 8);
  return RETURN_AREA;
}

export function content(): usize {
  assert(job == Job.Decompression);
  return returnList(runStart, cursor - runStart);
}

export function end(): void {
  if (job == Job.Compression) forgetEncoding();
  if (job == Job.Decompression) forgetDecoding();
  job = Job.None;
  dismiss();
}

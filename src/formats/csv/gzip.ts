import { promisify } from "node:util";
import { constants, crc32, deflateRaw, deflateRawSync } from "node:zlib";
import type { Encoder, Piece } from "../format";

// Gzip files may be joined end to end, but some readers stop silently after the first. So the pieces make up a single
// stream: each is deflate blocks that end on a whole byte, and the tail works out the checksum of them all.

const HEADER = Buffer.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff);
const LAST_BLOCK = Buffer.of(3, 0);
const UNFINISHED = { finishFlush: constants.Z_SYNC_FLUSH, chunkSize: 2 ** 16 };
/** CRC-32's polynomial, and x^8. The highest bit is x^0. */
const [POLYNOMIAL, ONE_BYTE] = [0xedb8_8320, 1 << 23];

const deflate = promisify(deflateRaw);

type Text = NonNullable<Piece["text"]>;

function multiply(a: number, b: number): number {
  let product = 0;
  for (let bits = a, term = b; bits !== 0; bits <<= 1, term = (term >>> 1) ^ (term & 1 ? POLYNOMIAL : 0)) {
    if (bits < 0) product ^= term;
  }
  return product;
}

/** Each byte that follows a text multiplies its CRC by x^8. */
function joined(first: Text, second: Text): Text {
  let { crc } = first;
  for (let rest = second.bytes, power = ONE_BYTE; rest > 0; rest = Math.floor(rest / 2)) {
    if (rest % 2 === 1) crc = multiply(power, crc);
    power = multiply(power, power);
  }
  return { bytes: first.bytes + second.bytes, crc: (crc ^ second.crc) >>> 0 };
}

/** Compresses what an encoder with no tail writes. */
export function gzipped(plain: Encoder): Encoder {
  return {
    head: (columns) => Buffer.concat([HEADER, deflateRawSync(plain.head(columns), UNFINISHED)]),
    body(rows) {
      const body = plain.body(rows);
      let [bytes, crc] = [0, 0];
      async function* compressed(): AsyncIterable<Uint8Array> {
        let last: Promise<Buffer> | undefined;
        const counted = (chunk: Buffer): Buffer => {
          bytes += chunk.length;
          return chunk;
        };
        for await (const text of body.bytes) {
          crc = crc32(text, crc);
          const before = last;
          last = deflate(text, UNFINISHED).then(counted);
          // It is awaited only after the next rows are read, and never if that fails.
          last.catch(() => {});
          if (before) yield await before;
        }
        if (last) yield await last;
      }
      return {
        bytes: compressed(),
        piece: () => ({ bytes, rows: body.piece().rows, text: { bytes: body.piece().bytes, crc } }),
      };
    },
    tail(columns, pieces) {
      const head = plain.head(columns);
      const whole = pieces.flatMap(({ text }) => text ?? []).reduce(joined, { bytes: head.length, crc: crc32(head) });
      const trailer = Buffer.alloc(8);
      trailer.writeUInt32LE(whole.bytes % 2 ** 32, trailer.writeUInt32LE(whole.crc));
      return Buffer.concat([LAST_BLOCK, trailer]);
    },
  };
}

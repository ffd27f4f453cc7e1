/** Memory that is lent out again and again, because fresh pages cost more than filling them does. */
export class Scratch {
  private bytes = Buffer.alloc(0);
  private used = 0;

  /** Aligned for any typed array, and not zeroed. */
  take(length: number): Buffer {
    if (this.used + length > this.bytes.length) {
      this.bytes = Buffer.allocUnsafeSlow(Math.max(length, Math.ceil(1.5 * this.bytes.length), 4_096));
      this.used = 0;
    }
    const start = this.used;
    this.used += Math.ceil(length / 8) * 8;
    return this.bytes.subarray(start, start + length);
  }

  takeShorts(count: number): Uint16Array {
    const { buffer, byteOffset } = this.take(count * 2);
    return new Uint16Array(buffer, byteOffset, count);
  }

  /** Nothing that was taken may be used after this. */
  reclaim(): void {
    this.used = 0;
  }
}

const [FIRST_BLOCK, LARGEST_BLOCK] = [2 ** 12, 2 ** 22];

/**
 * Memory that is lent out again and again. Fresh pages cost more than filling them does, and every 64 MB of buffers
 * that outlive their youth cost a full garbage collection.
 */
export class Scratch {
  private readonly blocks: Buffer[] = [];
  private current = -1;
  private used = 0;

  /** Aligned for any typed array, and not zeroed. */
  take(length: number): Buffer {
    let block = this.blocks[this.current];
    if (!block || this.used + length > block.length) {
      const usual = block ? Math.min(4 * block.length, LARGEST_BLOCK) : FIRST_BLOCK;
      block = this.blocks[++this.current];
      // With some to spare, it serves the next round too.
      if (!block || length > block.length) block = Buffer.allocUnsafeSlow(Math.max(length + (length >> 3), usual));
      this.blocks[this.current] = block;
      this.used = 0;
    }
    const start = this.used;
    this.used += Math.ceil(length / 8) * 8;
    return block.subarray(start, start + length);
  }

  takeShorts(count: number): Uint16Array {
    const { buffer, byteOffset } = this.take(count * 2);
    return new Uint16Array(buffer, byteOffset, count);
  }

  /** Nothing that was taken may be used after this. */
  reclaim(): void {
    this.blocks.length = this.current + 1;
    this.current = -1;
  }
}

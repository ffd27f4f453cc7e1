/** An object's id, or `7/2` for one of its parts. */
type Work = number | string;

/**
 * The objects that this process is copying. A process that dies takes all of its copies with it, so an object
 * that has lost its holder more than once runs alone: if the process dies again, that object is the cause.
 */
export class Occupancy {
  private readonly running = new Set<Work>();
  private reservedFor?: Work;

  /** False if the object is being copied here already, or the process is reserved. */
  enter(work: Work): boolean {
    if (this.reservedFor !== undefined || this.running.has(work)) return false;
    this.running.add(work);
    return true;
  }

  /** Keeps other objects out until this one leaves. False if another is copying. */
  reserve(work: Work): boolean {
    if (this.running.size > 1) return false;
    this.reservedFor = work;
    return true;
  }

  leave(work: Work): void {
    this.running.delete(work);
    if (this.reservedFor === work) this.reservedFor = undefined;
  }
}

/**
 * The objects that this process is copying. A process that dies takes all of its copies with it, so an object
 * that has lost its holder more than once runs alone: if the process dies again, that object is the cause.
 */
export class Occupancy {
  private readonly objectIds = new Set<number>();
  private reservedFor?: number;

  /** False if the object is being copied here already, or the process is reserved. */
  enter(objectId: number): boolean {
    if (this.reservedFor !== undefined || this.objectIds.has(objectId)) return false;
    this.objectIds.add(objectId);
    return true;
  }

  /** Keeps other objects out until this one leaves. False if another is copying. */
  reserve(objectId: number): boolean {
    if (this.objectIds.size > 1) return false;
    this.reservedFor = objectId;
    return true;
  }

  leave(objectId: number): void {
    this.objectIds.delete(objectId);
    if (this.reservedFor === objectId) this.reservedFor = undefined;
  }
}

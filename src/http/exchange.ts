import type { Workspace } from "../copy/workspace";
import { messageOf, Refusal, type RefusalKind, TransientError } from "../model/errors";
import type { Runner } from "../operations/start";

export interface Request {
  url: URL;
  params: Record<string, string>;
  body: string;
}

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  jsonBody: object;
}

export interface Route {
  name: string;
  method: "GET" | "POST";
  path: string;
  handle(request: Request, workspace: Workspace, runner: Runner): Promise<Reply>;
}

export const RETRY_AFTER = { "Retry-After": "10" };

export function errorReply(status: number, error: string): Reply {
  return { status, jsonBody: { error } };
}

/** The reply to a request that has started an attempt. */
export function started(links: Record<string, string>, attempt: { runUrl: string; [field: string]: unknown }): Reply {
  return {
    status: 202,
    // Clients that poll Location, as ADF's Web activity does, expect Durable's 202 until the work ends.
    headers: { Location: links.statusQueryGetUri ?? attempt.runUrl, ...RETRY_AFTER },
    jsonBody: { ...links, ...attempt },
  };
}

const STATUS_OF_REFUSAL: Record<RefusalKind, number> = { invalid: 400, "not-found": 404, conflict: 409 };

function statusOf(error: unknown): number {
  if (error instanceof Refusal) return STATUS_OF_REFUSAL[error.kind];
  return error instanceof TransientError ? 503 : 500;
}

/** Answers a request, whatever goes wrong, a configuration that does not load included. */
export async function answer(route: Route, request: Request, load: () => Workspace, runner: Runner): Promise<Reply> {
  let workspace: Workspace | undefined;
  try {
    workspace = load();
    return await route.handle(request, workspace, runner);
  } catch (error) {
    const runId = error instanceof Refusal ? error.runId : undefined;
    return { status: statusOf(error), jsonBody: { error: workspace?.explain(error) ?? messageOf(error), runId } };
  }
}

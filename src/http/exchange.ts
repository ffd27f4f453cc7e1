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

import type { Route } from "./exchange";
import { RUN_ROUTES } from "./run-routes";
import { TASK_ROUTES } from "./task-routes";

export const ROUTES: Route[] = [...RUN_ROUTES, ...TASK_ROUTES];

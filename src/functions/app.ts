import path from "node:path";
import { loadConfig } from "../config/load";
import { Workspace } from "../copy/workspace";
import { registerActivities } from "./activities";
import { registerRoutes } from "./http";
import { registerOrchestrators } from "./orchestrators";
import { registerTimer } from "./timer";

let workspace: Workspace | undefined;

/** On first use, so that a bad configuration gives a clear answer instead of an app with no functions. */
function loadWorkspace(): Workspace {
  const { AzureWebJobsScriptRoot = ".", TIDEMARK_CONFIG = "tidemark.yaml" } = process.env;
  workspace ??= new Workspace(loadConfig(path.resolve(AzureWebJobsScriptRoot, TIDEMARK_CONFIG), process.env));
  return workspace;
}

registerOrchestrators();
registerActivities(loadWorkspace);
registerTimer(loadWorkspace);
registerRoutes(loadWorkspace);

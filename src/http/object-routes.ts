import { z } from "zod";
import { parseLimit } from "../operations/history";
import { findOutputs } from "../operations/outputs";
import { overallStatus } from "../operations/status";
import { resetWatermark, showWatermarks } from "../operations/watermarks";
import { parseBody } from "./body";
import type { Route } from "./exchange";
import { choiceOfQuery, only, watermark } from "./fields";

const resetBody = z.strictObject({ Only: only, To: watermark, Expect: watermark.optional() });

export const OBJECT_ROUTES: Route[] = [
  {
    name: "GetStatus",
    method: "GET",
    path: "status",
    handle: async (_, workspace) => ({ status: 200, jsonBody: await overallStatus(workspace) }),
  },
  {
    name: "ListOutputs",
    method: "GET",
    path: "outputs",
    async handle({ url }, workspace) {
      const limit = parseLimit("limit", url.searchParams.get("limit") ?? undefined);
      const holding = { label: "holding", value: url.searchParams.get("holding") ?? undefined };
      return { status: 200, jsonBody: await findOutputs(workspace, { ...choiceOfQuery(url), holding, limit }) };
    },
  },
  {
    name: "ListWatermarks",
    method: "GET",
    path: "watermarks",
    handle: async ({ url }, workspace) => ({
      status: 200,
      jsonBody: { objects: await showWatermarks(workspace, choiceOfQuery(url)) },
    }),
  },
  {
    name: "ResetWatermark",
    method: "POST",
    path: "watermarks/reset",
    async handle({ body }, workspace) {
      const { Only, To, Expect } = parseBody(resetBody, body, 'Send JSON such as { "Only": 7, "To": "2024-06-01" }');
      const request = {
        only: { label: "Only", value: Only },
        to: { label: "To", value: To },
        expected: { label: "Expect", value: Expect },
      };
      return { status: 200, jsonBody: await resetWatermark(workspace, request, "http watermark") };
    },
  },
];

import type { TokenCredential } from "@azure/identity";
import { codeOf, messageOf } from "../model/errors";

/** The managed identity in Azure and the developer's sign-in elsewhere. Loaded only when a token is needed. */
export function defaultCredential(): TokenCredential {
  let loading: Promise<TokenCredential> | undefined;
  return {
    async getToken(scopes, options) {
      loading ??= import("@azure/identity").then(({ DefaultAzureCredential }) => new DefaultAzureCredential());
      return (await loading).getToken(scopes, options).catch((error) => {
        // The remedy comes first: the reasons, one for each way of signing in, can outrun a stored message.
        const remedy = 'In Azure, give the app a managed identity; elsewhere, run "az login"';
        throw Object.assign(new Error(`No identity could sign in. ${remedy}. ${messageOf(error)}`), {
          code: codeOf(error),
        });
      });
    },
  };
}

import type { TokenCredential } from "@azure/identity";

/** The managed identity in Azure and the developer's sign-in elsewhere. Loaded only when a token is needed. */
export function defaultCredential(): TokenCredential {
  let loading: Promise<TokenCredential> | undefined;
  return {
    async getToken(scopes, options) {
      loading ??= import("@azure/identity").then(({ DefaultAzureCredential }) => new DefaultAzureCredential());
      return (await loading).getToken(scopes, options);
    },
  };
}

import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import tls from "node:tls";
import { AccountSASPermissions, BlobServiceClient } from "@azure/storage-blob";
import { connect } from "../../src/connectors/blob/client";
import { startAzurite } from "../support/azurite";
import { scratchFolder, sqlite, uniqueName } from "../support/engines";
import { createSite } from "../support/site";
import { failingCredential, fakeCredential, scopesAsked } from "./fake-credential";

// Whatever goes wrong, no real credential can be made here.
jest.mock("@azure/identity", () => ({}));

const withOpenssl = spawnSync("openssl", ["version"]).status === 0 ? describe : describe.skip;

/** Azurite checks a token's issuer, audience and lifetime, but not its signature. */
function jwt(aud) {
  const now = Math.floor(Date.now() / 1_000);
  const claims = { aud, iss: "https://sts.windows.net/tenant/", iat: now - 60, nbf: now - 60, exp: now + 3_600 };
  return `${[{ alg: "RS256" }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".")}.c2ln`;
}

test.each([
  [{ connectionString: "AccountName=acct;AccountKey=a2V5" }, "https://acct.blob.core.windows.net/"],
  [{ connectionString: "AccountName=acct;AccountKey=a2V5;EndpointSuffix=x.invalid;" }, "https://acct.blob.x.invalid/"],
  [{ url: "https://acct.dfs.core.windows.net" }, "https://acct.blob.core.windows.net/"],
])("%j stands for %s", (settings, url) => {
  expect(connect(settings, failingCredential()).url).toBe(url);
});

withOpenssl("against Azurite with OAuth over HTTPS (needs openssl)", () => {
  let azurite = null;
  let service = null;

  beforeAll(async () => {
    const folder = scratchFolder();
    const [cert, key] = ["cert.pem", "key.pem"].map((name) => path.join(folder, name));
    const request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", [...request.split(" "), "-out", cert, "-keyout", key], { stdio: "pipe" });
    // The storage client makes its own agent, and NODE_EXTRA_CA_CERTS is read only when a process starts.
    const [ca, connectTls] = [fs.readFileSync(cert), tls.connect];
    jest.spyOn(tls, "connect").mockImplementation((options) => connectTls({ ...options, ca }));
    azurite = await startAzurite(["--oauth", "basic", "--cert", cert, "--key", key]);
    service = BlobServiceClient.fromConnectionString(azurite.connectionString);
  });

  afterAll(() => {
    jest.restoreAllMocks();
    azurite?.stop();
  });

  async function copy(settings, credential) {
    const container = uniqueName();
    const site = await createSite(sqlite, { connections: { lake: { type: "blob", ...settings } } });
    await site.createTable("t");
    await site.addObject("t", { SinkObjectSettings: { container, fileName: "t.csv" } });
    const [object] = (await site.run({ workspace: site.workspace(undefined, { credential }) })).objects;
    const blob = service.getContainerClient(container).getBlobClient("t.csv");
    return { ...object, text: (await blob.exists()) ? String(await blob.downloadToBuffer()) : undefined };
  }

  const sasUrl = () => service.generateAccountSasUrl(undefined, AccountSASPermissions.parse("rwc"), "sco");

  test("a file arrives with the credential's token", async () => {
    const credential = fakeCredential(jwt("https://storage.azure.com"));
    expect((await copy({ url: azurite.blobUrl }, credential)).text).toMatch(/^ID,NAME.*3,C/s);
    expect(scopesAsked(credential)).toEqual(["https://storage.azure.com/.default"]);
  });

  test("a refused token fails the object, naming the role but not the token", async () => {
    const token = jwt("https://other.invalid");
    const { error, text } = await copy({ url: azurite.blobUrl }, fakeCredential(token));
    expect(error).toMatch(/^Blob Storage: .*403.*Storage Blob Data Contributor/);
    expect(error).not.toContain(token);
    expect(text).toBeUndefined();
  });

  test("a credential that fails gives its whole reason", async () => {
    const { error } = await copy({ url: azurite.blobUrl }, failingCredential());
    expect(error).toBe("Blob Storage: Entra ID gave no token: Authentication failed. Nobody is signed in.");
  });

  test.each([
    ["an account key", () => ({ connectionString: azurite.connectionString })],
    ["a SAS URL", () => ({ url: sasUrl() })],
    ["a SAS string", () => ({ connectionString: `BlobEndpoint=${sasUrl().replace("?", ";SharedAccessSignature=")}` })],
  ])("%s never asks the credential, and stays out of the report", async (_, settings) => {
    const credential = fakeCredential("unused");
    const { text, output } = await copy(settings(), credential);
    expect(text).toContain("3,C");
    expect(output).toMatch(/^https:[^?]+\/t\.csv$/);
    expect(credential.getToken).not.toHaveBeenCalled();
  });

  test("a wrong SAS fails the object without being shown", async () => {
    const { error } = await copy({ url: sasUrl().replace(/sig=[^&]+/, "sig=hunter2") }, fakeCredential("unused"));
    expect(error).toMatch(/403.*Check the key or the SAS/);
    expect(error).not.toContain("hunter2");
  });
});

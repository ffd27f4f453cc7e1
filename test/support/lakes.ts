import fs from "node:fs";
import path from "node:path";
import { scratchFolder, uniqueName } from "./engines";

// A lake's `create` gives one test a file sink of its own. Names are relative to its container, with slashes:
//   settings, container, list(), download(name), put(name, content), remove(name)

export const folderLake = {
  name: "a folder",
  async create() {
    const root = scratchFolder();
    const container = "lake";
    const locate = (name) => path.join(root, container, name);
    return {
      settings: { type: "folder", path: root },
      root,
      container,
      list: async () =>
        (fs.existsSync(locate("")) ? fs.readdirSync(locate(""), { recursive: true }) : [])
          .filter((name) => fs.statSync(locate(name)).isFile())
          .map((name) => name.replaceAll(path.sep, "/"))
          .sort(),
      download: async (name) => fs.readFileSync(locate(name)),
      async put(name, content) {
        fs.mkdirSync(path.dirname(locate(name)), { recursive: true });
        fs.writeFileSync(locate(name), content);
      },
      remove: async (name) => fs.rmSync(locate(name)),
    };
  },
};

export const blobLake = {
  name: "Blob Storage",
  async create() {
    const connectionString = process.env.TEST_AZURITE;
    const container = uniqueName();
    const { BlobServiceClient } = require("@azure/storage-blob");
    const client = BlobServiceClient.fromConnectionString(connectionString).getContainerClient(container);
    return {
      settings: { type: "blob", connectionString },
      client,
      container,
      async list() {
        const names = [];
        if (await client.exists()) for await (const blob of client.listBlobsFlat()) names.push(blob.name);
        return names.sort();
      },
      download: (name) => client.getBlobClient(name).downloadToBuffer(),
      async put(name, content) {
        await client.createIfNotExists();
        await client.getBlockBlobClient(name).uploadData(Buffer.from(content));
      },
      remove: (name) => client.deleteBlob(name),
    };
  },
};

export const LAKES = [folderLake, blobLake];
